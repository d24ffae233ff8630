"""What a conversation has changed. The data and the model themselves stay as they were loaded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from interrolang.dataset.rows import Dataset, Row


@dataclass(frozen=True, eq=False)
class Correction:
    kind: Literal["relabel", "learn", "unlearn"]
    rows: tuple[Row, ...]
    """Each with the gold label that it gets, or is learned with."""

    @cached_property
    def _content(self) -> object:
        return self.kind, tuple((key_of(row), row.gold) for row in self.rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Correction) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)


Corrections = tuple[Correction, ...]


def key_of(row: Row) -> object:
    """The same for a row before and after it is relabelled."""
    return row.texts if row.split is None else (row.split, row.id)


def relabelled(data: Dataset, corrections: Sequence[Correction]) -> Dataset:
    gold = {key_of(row): row.gold for change in corrections if change.kind == "relabel" for row in change.rows}
    if not gold:
        return data
    test, train = (
        [replace(row, gold=gold[key_of(row)]) if key_of(row) in gold else row for row in rows]
        for rows in (data.test, data.train)
    )
    return replace(data, test=test, train=train)


def lessons(corrections: Sequence[Correction]) -> dict[object, Row | None]:
    """For each row that was learned or unlearned, the row as it is now trained on, or None."""
    return {
        key_of(row): row if change.kind == "learn" else None
        for change in corrections
        if change.kind != "relabel"
        for row in change.rows
    }
