"""The filters of the language. Each prints as its own source."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from interrolang.words import Texts

RowId = int | str
Measure = Literal["confidence", "words"]
Comparator = Literal["<", "<=", "=", ">=", ">"]
SplitName = Literal["train", "test"]

BARE_NAME = r"\w[\w\-]*"


def string_source(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def name_source(name: str) -> str:
    return name if re.fullmatch(BARE_NAME, name) else string_source(name)


@dataclass(frozen=True)
class IdRange:
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"


@dataclass(frozen=True)
class Ids:
    ids: tuple[RowId | IdRange, ...]

    def __str__(self) -> str:
        parts = (string_source(id) if isinstance(id, str) else str(id) for id in self.ids)
        return f"id {', '.join(parts)}"


@dataclass(frozen=True)
class OwnText:
    texts: Texts

    def __str__(self) -> str:
        return f"text {' '.join(map(string_source, self.texts))}"


@dataclass(frozen=True)
class Contains:
    phrase: str

    def __str__(self) -> str:
        return f"contains {string_source(self.phrase)}"


@dataclass(frozen=True)
class HasClass:
    source: Literal["label", "predicted"]
    name: str

    def __str__(self) -> str:
        return f"{self.source} {name_source(self.name)}"


@dataclass(frozen=True)
class Outcome:
    correct: bool

    def __str__(self) -> str:
        return "correct" if self.correct else "wrong"


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    comparator: Comparator
    value: float

    def __str__(self) -> str:
        return f"{self.measure} {self.comparator} {str(self.value).removesuffix('.0')}"


@dataclass(frozen=True)
class Column:
    name: str
    value: str

    def __str__(self) -> str:
        return f"column {string_source(self.name)} = {string_source(self.value)}"


@dataclass(frozen=True)
class Split:
    name: SplitName

    def __str__(self) -> str:
        return f"split {self.name}"


@dataclass(frozen=True)
class Random:
    count: int
    seed: int = 0

    def __str__(self) -> str:
        return f"random {self.count}" + (f" seed {self.seed}" if self.seed else "")


@dataclass(frozen=True)
class Extreme:
    end: Literal["lowest", "highest"]
    count: int
    measure: Measure

    def __str__(self) -> str:
        return f"{self.end} {self.count} {self.measure}"


@dataclass(frozen=True)
class Previous:
    """The fields say how the utterance pointed, for the dialogue. They are no part of the language."""

    plural: bool = field(default=False, compare=False)
    places: tuple[int, ...] = field(default=(), compare=False)
    """Places in the last list, from 1; the last is -1."""
    edit: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return "previous"


@dataclass(frozen=True)
class Not:
    part: "Filter"

    def __str__(self) -> str:
        return f"not ({self.part})" if isinstance(self.part, And | Or) else f"not {self.part}"


@dataclass(frozen=True)
class And:
    parts: tuple["Filter", ...]

    def __str__(self) -> str:
        return " and ".join(f"({p})" if isinstance(p, Or) else str(p) for p in self.parts)


@dataclass(frozen=True)
class Or:
    parts: tuple["Filter", ...]

    def __str__(self) -> str:
        return " or ".join(map(str, self.parts))


Leaf = Ids | OwnText | Contains | HasClass | Outcome | Comparison | Column | Split | Random | Extreme | Previous
Filter = Leaf | Not | And | Or


def join(kind: type[And] | type[Or], parts: Iterable[Filter]) -> Filter:
    """Joins one or more filters into the flat form that prints and parses back to itself."""
    nested = (part.parts if isinstance(part, And | Or) and type(part) is kind else (part,) for part in parts)
    flat = tuple(dict.fromkeys(part for group in nested for part in group))
    return flat[0] if len(flat) == 1 else kind(flat)


def leaves(filter: Filter | None) -> Iterator[Leaf]:
    if isinstance(filter, And | Or):
        for part in filter.parts:
            yield from leaves(part)
    elif isinstance(filter, Not):
        yield from leaves(filter.part)
    elif filter is not None:
        yield filter


def has_leaf(filter: Filter | None, *kinds: type[Leaf]) -> bool:
    return any(isinstance(leaf, kinds) for leaf in leaves(filter))


def map_leaves(filter: Filter, change: Callable[[Leaf], Filter]) -> Filter:
    if isinstance(filter, And | Or):
        return join(type(filter), [map_leaves(part, change) for part in filter.parts])
    if isinstance(filter, Not):
        return Not(map_leaves(filter.part, change))
    return change(filter)


def conjuncts(filter: Filter | None) -> tuple[Filter, ...]:
    """The filters that all hold for every selected text."""
    if filter is None:
        return ()
    return filter.parts if isinstance(filter, And) else (filter,)
