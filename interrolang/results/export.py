"""The log as CSV files."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from interrolang.render.spreadsheet import csv_bytes
from interrolang.results.tables import Tables

_FILES = ("participants", "turns", "ratings", "trials", "explanations", "questionnaires")


def export(runs: Sequence[Tables], folder: Path) -> list[str]:
    """Gives the names of the files."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in _FILES:
        frame = pd.concat([_marked(getattr(tables, name), tables) for tables in runs]).round(3).astype(object)
        rows = frame.where(frame.notna(), None).itertuples(index=False)
        cells = ([int(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows)
        (folder / f"{name}.csv").write_bytes(csv_bytes(list(frame.columns), cells))
    setups = [{"study": t.run.study, "simulated": t.run.simulated, **t.run.setup, "script": t.run.script} for t in runs]
    (folder / "setup.json").write_text(json.dumps(setups, indent=2), encoding="utf-8")
    return [*(f"{name}.csv" for name in _FILES), "setup.json"]


def _marked(frame: pd.DataFrame, tables: Tables) -> pd.DataFrame:
    excluded = frame.participant.map(tables.participants.set_index("participant").excluded)
    marked = frame.assign(study=tables.run.study, excluded=excluded, simulated=tables.run.simulated)
    return marked[["study", *(column for column in marked.columns if column != "study")]]
