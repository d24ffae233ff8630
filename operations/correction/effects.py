"""What the corrections share."""

from collections.abc import Sequence
from statistics import fmean

from interrolang.dataset.corrections import Correction
from interrolang.dataset.rows import Row
from interrolang.errors import MissingDetailError
from interrolang.operation import Context
from interrolang.phrasing import counted
from interrolang.workspace import Workspace

ONLY_HERE = "This holds in this conversation only, and “undo” takes it back. No file is changed."


def refuse_whole_dataset(name: str, context: Context) -> None:
    if context.filter is None:
        raise MissingDetailError(f"Which texts shall I {name}? Give their ids, or describe them.")


def accuracy(workspace: Workspace, rows: Sequence[Row]) -> float | None:
    labelled = [row for row in rows if row.gold is not None]
    hits = [row.gold == said.label for row, said in zip(labelled, workspace.predict(labelled), strict=True)]
    return fmean(hits) if hits else None


def in_words(correction: Correction) -> str:
    rows = correction.rows
    verb = {"relabel": "relabelling", "learn": "learning", "unlearn": "unlearning"}[correction.kind]
    return f"{verb} {rows[0].name if len(rows) == 1 else counted(len(rows), 'text')}"
