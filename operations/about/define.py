import difflib
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources

from interrolang.blocks import Block, Reveals, Text
from interrolang.operation import Context, Operation, Scope
from interrolang.phrasing import listing, quoted
from interrolang.words import fold

_FILLERS = {"a", "an", "the", "method", "metric", "score", "scores", "value", "values", "term", "operation", "analysis"}


@dataclass(frozen=True)
class Definition:
    term: str | None
    definition: str | None


@cache
def _glossary() -> dict[str, Definition]:
    """By folded term; a key of the file lists a term and its other names."""
    entries = tomllib.loads(resources.files("interrolang.prompts").joinpath("glossary.toml").read_text("utf-8"))
    return {
        fold(name): Definition(names.split(", ")[0], " ".join(text.split()))
        for names, text in entries.items()
        for name in names.split(", ")
    }


def _look_up(term: str) -> Definition | None:
    for key in (fold(term), " ".join(word for word in fold(term).split() if word not in _FILLERS)):
        if near := difflib.get_close_matches(key, _glossary(), 1, 0.88):
            return _glossary()[near[0]]
    return None


class Define(Operation[Definition]):
    name = "define"
    group = "About"
    purpose = "explain a term"
    examples = ["What is a counterfactual?"]
    scope = Scope.NO_TEXTS

    term: str | None = None

    def run(self, context: Context) -> Definition:
        term = self.term
        if term is None and (step := context.previous_step):
            term = str(step.arguments.get("metric") or step.arguments.get("method") or step.operation)
        if term is None:
            return Definition(None, None)
        operation = context.operations.get(fold(term))
        by_purpose = f"The operation {operation.name} is there to {operation.purpose}." if operation else None
        return _look_up(term) or Definition(term, by_purpose)

    def found(self, result: Definition) -> bool:
        return result.term is None or result.definition is not None

    def describe(self, result: Definition, context: Context) -> Iterator[Block]:
        terms = sorted({str(entry.term) for entry in _glossary().values()}, key=str.casefold)
        missing = f"I have no definition of {quoted(result.term)}. " if result.term else ""
        yield Text(result.definition or f"{missing}I can explain {listing(terms, most=100)}.", reveals=Reveals.NOTHING)
