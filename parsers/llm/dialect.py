"""The query language as the LLM writes it: inside a JSON string, so with backticks for quotes.

Every OpenAI-compatible server that can constrain its output takes a JSON schema, and few take a grammar. So the
grammar is unrolled to a fixed depth, into a regular expression in the schema.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from interrolang import limits
from interrolang.catalogue import Argument, Language, arguments_of
from interrolang.parsing import AGAIN, MORE, NO, RESET, YES, Queries
from interrolang.query import filters as f
from interrolang.query.grammar import read_queries
from interrolang.query.queries import queries_source

from ..examples import OFF_TOPIC, PASTED

_STRING = r'`[^`"\\\n]+`'
_POINTER = re.compile(r"previous( all)?( edit)?(?: (-1|\d+))?")
_POINTER_MARK = "\0"


def write(queries: Queries) -> str:
    """Pointers keep what the printed form leaves out: `previous all`, `previous 2`, `previous edit`."""

    def marked(leaf: f.Leaf) -> f.Filter:
        if not isinstance(leaf, f.Previous):
            return leaf
        return f.Contains(
            _POINTER_MARK
            + " ".join(["previous", *["all"] * leaf.plural, *["edit"] * leaf.edit, *map(str, leaf.places[:1])])
        )

    source = queries_source(
        replace(query, filter=query.filter and f.map_leaves(query.filter, marked)) for query in queries
    )
    return re.sub(r'contains "\\u0000([^"]*)"', r"\1", source).replace('"', "`")


def read(source: str) -> Queries:
    """Raises QueryError where a server has ignored the schema."""

    def marked(match: re.Match[str]) -> str:
        return (
            match[0].replace("`", '"')
            if match[0].startswith("`")
            else f"contains {json.dumps(_POINTER_MARK + match[0])}"
        )

    def unmarked(leaf: f.Leaf) -> f.Filter:
        is_marked = isinstance(leaf, f.Contains) and leaf.phrase.startswith(_POINTER_MARK)
        if not isinstance(leaf, f.Contains) or not is_marked or not (match := _POINTER.search(leaf.phrase)):
            return leaf
        return f.Previous(plural=bool(match[1]), edit=bool(match[2]), places=(int(match[3]),) if match[3] else ())

    queries = read_queries(re.sub(f"`[^`]*`|{_POINTER.pattern}", marked, source))
    return tuple(replace(query, filter=query.filter and f.map_leaves(query.filter, unmarked)) for query in queries)


def schema(language: Language, numbers: Sequence[float]) -> dict[str, Any]:
    """Admits only valid queries, and no number but those of the utterance."""
    query = {"type": "string", "pattern": f"^{_Pattern(language, numbers).turn()}$"}
    return {"type": "object", "properties": {"query": query}, "required": ["query"], "additionalProperties": False}


def _any(options: Iterable[str]) -> str:
    return f"({'|'.join(dict.fromkeys(options))})"


def _literal(text: str) -> str:
    return re.sub(r"[][(){}.*+?^$|]", r"\\\g<0>", text)


class _Pattern:
    def __init__(self, language: Language, numbers: Sequence[float]) -> None:
        self._language = language
        whole = [int(number) for number in numbers if number == int(number)]
        self._whole = [str(number) for number in whole]
        self._counts = [str(number) for number in whole if 1 <= number <= limits.TOP]
        fractions = (round(number / 100, 6) if number > 1 else number for number in numbers if number <= 100)
        self._fractions = [_literal(f"{fraction:g}") for fraction in fractions]
        names = (f.name_source(name).replace('"', "`") for name in language.classes if not set(name) & set('`"\\'))
        self._class = _any(map(_literal, names)) if language.classes else _STRING

    def turn(self) -> str:
        atom = f"(not )?{self._leaf()}"
        group = rf"({atom}|\({atom}( or {atom}){{1,2}}\))"
        filter = rf"({group}( (and|or) {group}){{0,3}} \| )?"
        operations = self._language.operations
        step = _any(name + self._arguments(arguments_of(kind).values()) for name, kind in operations.items())
        query = rf"{filter}{step}( \| {step}){{0,2}}"
        changes = {
            argument.name + str(argument.choices): argument
            for kind in operations.values()
            for argument in arguments_of(kind).values()
        }
        again = (
            filter
            + AGAIN
            + _any(self._argument(argument) for argument in changes.values() if self._values(argument))
            + "?"
        )
        more = MORE + self._arguments([Argument("top", "number")])
        return _any([f"{query}(; {query})?", again, more, YES, NO, RESET, OFF_TOPIC, PASTED])

    def _leaf(self) -> str:
        count, comparator = _any(["1", "5", *self._counts]), "(<|<=|=|>=|>)"
        leaves = [
            "previous( all)?( edit)?( (-1|[1-9]))?",
            f"text {_STRING}( {_STRING})?",
            f"contains {_STRING}",
            f"(label|predicted) {self._class}",
            "correct|wrong|split (train|test)",
            f"random {count}",
            f"(lowest|highest) {count} (confidence|words)",
        ]
        if self._whole:
            number = _any(self._whole)
            leaves += [rf"id {number}(\.\.{number}|(, {number}){{1,9}})?", f"words {comparator} {number}"]
        if self._fractions:
            leaves.append(f"confidence {comparator} {_any(self._fractions)}")
        if self._language.columns:
            leaves.append(f"column {_STRING} = {_STRING}")
        return _any(leaves)

    def _arguments(self, arguments: Iterable[Argument]) -> str:
        return "".join(f"({self._argument(argument)})?" for argument in arguments if self._values(argument))

    def _argument(self, argument: Argument) -> str:
        return f" {argument.name}={self._values(argument)}"

    def _values(self, argument: Argument) -> str:
        if argument.kind == "number":
            return _any(self._counts) if self._counts else ""
        return (
            _any(map(_literal, argument.choices))
            if argument.choices
            else self._class
            if argument.kind == "class"
            else _STRING
        )
