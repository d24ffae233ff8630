"""Reads a file, a data frame or a Hub dataset into tables."""

import csv
import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from interrolang import limits
from interrolang.dataset.table import (
    HEADER_SEARCH_ROWS,
    Table,
    as_cell,
    find_header,
    from_columns,
    from_grid,
    from_records,
)
from interrolang.errors import SetupError, first_line
from interrolang.phrasing import listing
from interrolang.words import fold

_SEPARATORS = ",\t;|"
_EVALUATION_SPLITS = ("validation", "dev", "valid", "test")
_HUB_ID = re.compile(r"[\w-][\w.-]*(/[\w.-]+)?(:[\w.-]+)?")


def read_source(source: Any, expected: Collection[str]) -> tuple[Table, Table | None]:
    """The table to evaluate on and, if the source has one, its training split.

    `expected` holds folded column names, which help to find the header.
    """
    if not isinstance(source, str | os.PathLike):
        return _read_object(source, "the data")
    path = Path(source).expanduser()
    if path.is_file():
        return _read_file(path, expected), None
    if path.is_dir() or (path.suffix.lower() not in _READERS and _HUB_ID.fullmatch(str(source))):
        return _read_hub(str(source), path)
    raise SetupError(f"There is no file {source}.")


def _read_file(path: Path, expected: Collection[str]) -> Table:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise SetupError(f"Cannot read {path.name}. Save it as {listing(_READERS, 'or')}.")
    with reading(path):
        return reader(path, expected)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong with the file gets a message that names it."""
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise SetupError(f"{path.name} is larger than the limit of {limits.FILE_BYTES / 1e9:g} GB.")
        yield
    except UnicodeDecodeError as error:
        raise SetupError(f"{path.name} is not UTF-8 text. Save it as UTF-8 (in Excel: “CSV UTF-8”).") from error
    except (OSError, ValueError, KeyError, RecursionError, zipfile.BadZipFile) as error:
        raise SetupError(f"Cannot read {path.name}: {first_line(error)}") from error


def _read_delimited(path: Path, expected: Collection[str]) -> Table:
    text = path.read_bytes().decode("utf-8-sig")
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    dialects = [(separator, spaced) for separator in _SEPARATORS for spaced in (False, True)]
    separator, spaced = max(dialects, key=lambda dialect: _fit(text[:200_000], dialect[0], dialect[1], expected))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=spaced)
    grid: list[list[str]] = []
    try:
        grid.extend(reader)
    except csv.Error as error:
        if separator != "\t":
            raise SetupError(
                f"Row {len(grid) + 1} of {path.name} has a stray or unclosed double quote. "
                "Inside a quoted text, write each one twice."
            ) from error
        # Tab-separated files often use no quoting at all.
        grid = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE))
    return from_grid(path.name, grid, expected)


def _fit(sample: str, separator: str, spaced: bool, expected: Collection[str]) -> tuple[float, ...]:
    """How well a separator, with or without a space after it, splits a file into a header and even rows."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=spaced)
    grid = list(islice(reader, HEADER_SEARCH_ROWS))
    top = find_header(grid, expected)
    if top is None:
        return ()
    header, body = grid[top], [row for row in grid[top:] if row]
    even = sum(len(row) == len(header) for row in body) / len(body)
    is_trim = not any(cell.startswith(" ") for cell in header[1:])
    return sum(fold(cell) in expected for cell in header), len(header) > 1 and even > 0.8, even, len(header), is_trim


def _read_json(path: Path, _: Collection[str]) -> Table:
    text = path.read_bytes().decode("utf-8-sig")
    # Reading one value after another serves JSON and JSON Lines alike.
    decoder, values, position = json.JSONDecoder(), [], 0
    next_value = re.compile(r"\S")
    while start := next_value.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        values.append(value)
    return _from_json(path.name, values[0] if len(values) == 1 else values)


def _from_json(name: str, value: Any) -> Table:
    if not isinstance(value, Mapping):
        return from_records(name, value if isinstance(value, list) else [value])
    record_lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], Mapping)]
    if len(record_lists) > 1:
        raise SetupError(f"{name} holds several lists of rows ({listing(value)}). Keep one in each file.")
    if record_lists:
        return from_records(name, record_lists[0])
    if all(isinstance(column, list | tuple) for column in value.values()):
        return from_columns(name, value.items())
    if all(isinstance(column, Mapping) for column in value.values()):
        keys = dict.fromkeys(key for column in value.values() for key in column)
        return from_columns(name, ((title, map(column.get, keys)) for title, column in value.items()))
    return from_records(name, [value])


def _read_parquet(path: Path, _: Collection[str]) -> Table:
    from pyarrow import parquet

    return from_columns(path.name, parquet.read_table(path).to_pydict().items())


def _read_xlsx(path: Path, expected: Collection[str]) -> Table:
    import openpyxl

    with path.open("rb") as file:
        grids = {}
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            rows = [[as_cell(value) for value in row] for row in sheet.iter_rows(values_only=True)]
            width = max(map(len, rows), default=0)
            grids[sheet.title] = [row + [""] * (width - len(row)) for row in rows]
    headers = {title: grid[top] for title, grid in grids.items() if (top := find_header(grid, expected)) is not None}
    titles = [title for title, header in headers.items() if any(fold(cell) in expected for cell in header)]
    titles = titles or list(headers)
    if len(titles) > 1:
        raise SetupError(f"{path.name} has data on several sheets ({listing(titles)}). Keep one in each file.")
    return from_grid(path.name, grids[titles[0]] if titles else [], expected)


def _read_hub(source: str, path: Path) -> tuple[Table, Table | None]:
    import datasets

    name, _, config = (str(path), "", "") if path.is_dir() else source.partition(":")
    try:
        saved = any((path / marker).exists() for marker in ("dataset_dict.json", "state.json"))
        loaded = datasets.load_from_disk(name) if saved else datasets.load_dataset(name, config or None)
    except Exception as error:
        raise SetupError(
            f"{source} is not a file, and could not be loaded as a Hugging Face dataset "
            f"(write NAME:CONFIG if it has several). The cause: {first_line(error)}"
        ) from error
    return _read_object(loaded, path.resolve().name if path.is_dir() else source)


def _read_object(source: Any, name: str) -> tuple[Table, Table | None]:
    library = type(source).__module__.partition(".")[0]
    if library == "datasets" and isinstance(source, Mapping):
        split = next((split for split in _EVALUATION_SPLITS if split in source), None)
        others = [split for split in source if split != "train"]
        split = split or (others or ["train"])[0]
        train = _read_object(source["train"], f"{name} (train)")[0] if split != "train" and "train" in source else None
        return _read_object(source[split], f"{name} ({split})")[0], train
    if library == "datasets" and hasattr(source, "num_rows"):
        names = {title: kind.names for title, kind in source.features.items() if hasattr(kind, "names")}
        return replace(from_columns(name, source.to_dict().items()), class_names=names), None
    if library == "pandas" and hasattr(source, "columns"):
        frame = source.reset_index() if source.index.name and source.index.name not in source else source
        return from_columns(name, frame.astype(object).where(frame.notna(), None).items()), None
    if library == "polars" and hasattr(source, "to_dict"):
        return from_columns(name, source.to_dict(as_series=False).items()), None
    if isinstance(source, list | Mapping):
        return _from_json(name, source), None
    raise SetupError(
        f"The data must be a file, a Hub id, a pandas or Polars frame or a Dataset, not {type(source).__name__}."
    )


_READERS: dict[str, Callable[[Path, Collection[str]], Table]] = {
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
    ".txt": _read_delimited,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".ndjson": _read_json,
    ".parquet": _read_parquet,
    ".xlsx": _read_xlsx,
}
