"""A source of data as columns of strings, so that `NA` and `007` stay as written."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from interrolang.errors import SetupError
from interrolang.words import fold

HEADER_SEARCH_ROWS = 50


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, list[str]]
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For columns of label numbers, the names that the source gives them."""


def as_cell(value: Any) -> str:
    if isinstance(value, str):
        # Half a character, as in a tweet cut inside an emoji, would crash the tokenizers.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value != value:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def from_columns(name: str, columns: Iterable[tuple[Any, Iterable[Any]]]) -> Table:
    """Leaves out empty rows, and columns with neither a name nor a value."""
    cells = [(as_cell(title).strip(), [as_cell(value) for value in values]) for title, values in columns]
    named = [(title or f"column {n}", values) for n, (title, values) in enumerate(cells, 1) if title or any(values)]
    if repeated := [title for title, count in Counter(title for title, _ in named).items() if count > 1]:
        raise SetupError(f"{name} has two columns named {repeated[0]}. Rename one.")
    if len({len(values) for _, values in named}) > 1:
        raise SetupError(f"The columns of {name} differ in length.")
    filled = [any(map(str.strip, row)) for row in zip(*(values for _, values in named), strict=True)]
    if not any(filled):
        raise SetupError(f"{name} has no rows of data.")
    return Table(name, {title: [v for v, keep in zip(values, filled, strict=True) if keep] for title, values in named})


def from_records(name: str, records: Sequence[Any]) -> Table:
    if not all(isinstance(record, Mapping) for record in records):
        raise SetupError(f'Each row of {name} must be an object, such as {{"text": "…", "label": "…"}}.')
    titles = dict.fromkeys(title for record in records for title in record)
    return from_columns(name, ((title, [record.get(title) for record in records]) for title in titles))


def from_grid(name: str, grid: Sequence[Sequence[str]], expected: Collection[str]) -> Table:
    """A sheet, whose header may stand below a title."""
    top = find_header(grid, expected)
    if top is None:
        raise SetupError(f"{name} is empty.")
    header = grid[top]
    for number, row in enumerate(grid[top + 1 :], top + 2):
        if any(map(str.strip, row[len(header) :])):
            raise SetupError(
                f"Row {number} of {name} has {len(row)} cells, but the header has {len(header)}. "
                "Put double quotes around texts that hold the separator."
            )
    body = (row for row in grid[top + 1 :] if row != header or len(header) == 1)
    return from_columns(name, ((column[0], column[1:]) for column in zip_longest(header, *body, fillvalue="")))


def find_header(grid: Sequence[Sequence[str]], expected: Collection[str]) -> int | None:
    """Among the rows as wide as the table, the first with the most `expected` names."""
    filled = {
        index: cells
        for index, row in enumerate(grid[:HEADER_SEARCH_ROWS])
        if (cells := [fold(cell) for cell in row if cell.strip()])
    }
    if not filled:
        return None
    width = max(Counter(map(len, filled.values())).items(), key=lambda pair: pair[::-1])[0]
    first_wide = next(index for index, cells in filled.items() if len(cells) >= width)
    # A header can be narrower than its data, when an index column has no name.
    candidates = [
        index
        for index, cells in filled.items()
        if index == first_wide or (len(cells) >= width - 1 and all(len(cell) < 60 for cell in cells))
    ]

    def rank(index: int) -> tuple[int, bool]:
        names = sum(cell in expected for cell in filled[index])
        return (names if index <= first_wide or names > 1 or width == 1 else 0, index == first_wide)

    return max(candidates, key=rank)
