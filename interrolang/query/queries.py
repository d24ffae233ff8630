"""A query: a filter, then steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from interrolang.query.filters import Filter, name_source, string_source


class Name(str):
    """A class name or a fixed choice, which prints without quotes where it can."""


Value = int | str

UNSAID = {("order", "most"), ("level", "word")}
"""Defaults that the parser and follow-ups drop, even when the user said them."""


@dataclass(frozen=True)
class Step:
    operation: str
    arguments: Mapping[str, Value] = field(default_factory=dict)

    def __str__(self) -> str:
        arguments = (f"{key}={_value_source(value)}" for key, value in sorted(self.arguments.items()))
        return " ".join([self.operation, *arguments])


@dataclass(frozen=True)
class Query:
    filter: Filter | None
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        return " | ".join(str(part) for part in (self.filter, *self.steps) if part is not None)


def queries_source(queries: Iterable[Query]) -> str:
    return "; ".join(map(str, queries))


def _value_source(value: Value) -> str:
    if isinstance(value, Name):
        return name_source(value)
    return string_source(value) if isinstance(value, str) else str(value)
