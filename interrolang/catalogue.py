"""The installed operations, and the check of a query against them."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError

from interrolang import limits
from interrolang.errors import QueryError, SetupError
from interrolang.methods.metrics import positive_class
from interrolang.operation import Operation
from interrolang.phrasing import listing, quoted
from interrolang.query import filters as f
from interrolang.query.queries import Name, Query, Step, Value
from interrolang.words import find_name

Operations = Mapping[str, type[Operation[Any]]]


@cache
def installed_operations() -> Operations:
    """An entry point names an operation, or a list of them."""
    loaded = [point.load() for point in sorted(entry_points(group="interrolang.operations"), key=lambda p: p.value)]
    if not loaded:
        raise SetupError("No operations are installed. Run `pip install .` or `make install` in the project's folder.")
    return {kind.name: kind for entry in loaded for kind in (entry if isinstance(entry, Sequence) else [entry])}


@dataclass(frozen=True)
class Argument:
    name: str
    kind: Literal["number", "choice", "class", "text"]
    choices: tuple[str, ...] = ()


@cache
def arguments_of(operation: type[Operation[Any]]) -> dict[str, Argument]:
    arguments = {}
    for attribute, info in operation.model_fields.items():
        name, types = info.alias or attribute, list(_member_types(info.annotation))
        choices = tuple(member for member in types if isinstance(member, str))
        kind = "class" if name == "class" else "choice" if choices else "number" if int in types else "text"
        arguments[name] = Argument(name, kind, choices)  # type: ignore[arg-type]
    return dict(sorted(arguments.items()))


def _member_types(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is None:
        yield annotation
    for member in get_args(annotation):
        yield from _member_types(member)


@dataclass(frozen=True)
class Language:
    """What can be said about the loaded model and data."""

    operations: Operations
    classes: tuple[str, ...] = ()
    """Empty where no model is loaded; any name then passes."""
    columns: tuple[str, ...] = ()
    pairs: bool = False
    values: Mapping[str, str] = field(default_factory=dict)
    """The column of each value, for columns that sort the rows into a few groups."""

    @property
    def positive_class(self) -> str:
        return positive_class(self.classes)

    def check(self, queries: Sequence[Query]) -> tuple[Query, ...]:
        """The queries in their printed form, or an error that lists the valid choices."""
        if sum(max(1, len(query.steps)) for query in queries) > limits.STEPS_IN_A_TURN:
            raise QueryError(f"A turn can hold at most {limits.STEPS_IN_A_TURN} steps.")
        return tuple(
            Query(query.filter and f.map_leaves(query.filter, self._leaf), tuple(map(self._step, query.steps)))
            for query in queries
        )

    def bind(self, step: Step) -> Operation[Any]:
        if step.operation not in self.operations:
            near = difflib.get_close_matches(step.operation, self.operations)
            hint = f"Did you mean {listing(near, 'or')}?" if near else "Type help for the list."
            raise QueryError(f"There is no operation {quoted(step.operation)}. {hint}")
        operation = self.operations[step.operation]
        try:
            return operation.model_validate({key: _plain(value) for key, value in step.arguments.items()})
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                takes = listing(arguments_of(operation)) or "none"
                raise QueryError(f"{step.operation} has no argument {name}. It takes {takes}.") from None
            raise QueryError(f"{step.operation} {name}: {problem['msg'].replace('Input', 'the value')}.") from None

    def _step(self, step: Step) -> Step:
        operation, arguments = self.bind(step), arguments_of(self.operations[step.operation])
        values = operation.model_dump(by_alias=True, exclude_unset=True)
        for name, value in values.items():
            if arguments[name].kind in ("class", "choice"):
                values[name] = Name(self._class(value) if arguments[name].kind == "class" else value)
        return Step(step.operation, values)

    def _leaf(self, leaf: f.Leaf) -> f.Filter:
        return f.HasClass(leaf.source, self._class(leaf.name)) if isinstance(leaf, f.HasClass) else leaf

    def _class(self, said: str) -> str:
        name = find_name(said, self.classes) if self.classes else said
        if name is None:
            raise QueryError(f"There is no class {quoted(said)}. The classes are {listing(self.classes)}.")
        return name


def _plain(value: Value) -> Value:
    return str(value) if isinstance(value, Name) else value
