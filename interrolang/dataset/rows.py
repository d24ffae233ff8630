"""The data as every operation sees it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from interrolang.query.filters import And, Filter, Ids, Or, OwnText, RowId, Split, join
from interrolang.words import Texts, plain_words

_MOST_GROUPS = 50


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    id: RowId | None
    split: Literal["train", "test"] | None
    """None, like the id, for the user's own text."""
    texts: Texts
    gold: str | None = None
    others: Mapping[str, str] = field(default_factory=dict)

    @property
    def joined(self) -> str:
        """What a sentence encoder reads."""
        return " ".join(self.texts)

    @property
    def name(self) -> str:
        if self.split is None:
            return "this text"
        return f"{'training id' if self.split == 'train' else 'id'} {self.id}"

    @property
    def short_name(self) -> str:
        return "yours" if self.split is None else f"{self.id}{' (training)' if self.split == 'train' else ''}"


@dataclass(frozen=True)
class Template:
    source: Texts
    expected: str
    cases: Sequence[Texts]


@dataclass(frozen=True)
class Dataset:
    name: str
    text_columns: tuple[str, ...]
    other_columns: tuple[str, ...]
    test: Sequence[Row]
    train: Sequence[Row] = ()
    train_name: str | None = None
    skipped: int = 0
    """Rows of the source that hold no text."""
    templates: Sequence[Template] = ()

    def group_values(self) -> dict[str, str]:
        """The column of each value, for columns that sort the rows into a few named groups."""
        by_column = {name: {row.others.get(name, "").strip() for row in self.test} for name in self.other_columns}
        groups = {name: values for name, values in by_column.items() if len(values) <= _MOST_GROUPS}
        return {
            value: name
            for name, values in groups.items()
            for value in sorted(values)
            if any(map(str.isalpha, value)) and len(value) < 40
        }

    @cached_property
    def test_by_id(self) -> dict[str, Row]:
        return {str(row.id): row for row in self.test}

    @cached_property
    def train_by_id(self) -> dict[str, Row]:
        return {str(row.id): row for row in self.train}

    @cached_property
    def distinct_texts(self) -> frozenset[Texts]:
        return frozenset(row.texts for rows in (self.test, self.train) for row in rows)

    @cached_property
    def joined_texts(self) -> frozenset[str]:
        return frozenset(map(" ".join, self.distinct_texts))

    @property
    def content_hash(self) -> str:
        rows = [(row.id, row.split, row.texts, row.gold, dict(row.others)) for row in (*self.test, *self.train)]
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:20]

    @cached_property
    def has_gold(self) -> bool:
        return any(row.gold is not None for row in self.test)


def own_text(texts: Texts) -> Row:
    return Row(None, None, texts)


def filter_for(rows: Sequence[Row]) -> Filter:
    """The filter that selects exactly these rows, of which there is at least one."""
    parts: list[Filter] = [OwnText(row.texts) for row in rows if row.id is None]
    for split in ("test", "train"):
        if ids := tuple(row.id for row in rows if row.split == split and row.id is not None):
            parts.append(Ids(ids) if split == "test" else And((Split("train"), Ids(ids))))
    return join(Or, parts)


def wording_of(row: Row) -> tuple[str, ...]:
    """The same for two copies of a text."""
    return tuple(word.casefold() for word in plain_words(row.texts)) or row.texts
