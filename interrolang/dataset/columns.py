"""Finds which columns hold the text, the gold label and the id."""

from collections.abc import Sequence

from interrolang.dataset.table import Table
from interrolang.errors import SetupError
from interrolang.phrasing import listing, shorten
from interrolang.words import find_name, fold

_PAIRS = [
    ("premise", "hypothesis"),
    ("question", "passage"),
    ("question", "context"),
    ("question", "sentence"),
    ("question1", "question2"),
    ("sentence1", "sentence2"),
    ("text1", "text2"),
    ("text a", "text b"),
    ("text", "text pair"),
]
_TEXTS = ["sentence", "review", "tweet", "content", "comment", "message", "utterance", "body", "document", "template"]
_TEXTS += [f"{name} text" for name in ("review", "tweet", "comment", "message")]
_LABELS = ["labels", "gold", "gold label", "true label", "class", "target", "sentiment", "intent", "category", "y"]
_LABELS += ["expected", "expected label"]
_PREDICTIONS = ("pred", "output", "model", "guess")

KNOWN_NAMES = frozenset(["id", "text", "label", *_TEXTS, *_LABELS, *(name for pair in _PAIRS for name in pair)])


def text_columns(table: Table, given: Sequence[str]) -> tuple[str, ...]:
    if given:
        return tuple(_named(table, name, "--text") for name in given)
    for pair in _PAIRS:
        if len(found := _present(table, pair)) == 2:
            return tuple(found)
    prose = [name for name in table.columns if _is_prose(table, name)]
    found = _present(table, ["text"]) or _present(table, _TEXTS) or prose
    if len(found) != 1:
        raise SetupError(
            f"Cannot tell which column of {table.name} holds the text. {_columns(table)} "
            "Name it with --text COLUMN, twice for pairs. The first row must name the columns."
        )
    return (found[0],)


def label_column(table: Table, given: str | None, classes: Sequence[str], texts: Sequence[str]) -> str | None:
    if given is not None:
        return None if given.lower() == "none" else _named(table, given, "--label")
    folded = set(map(fold, classes))
    holding_classes = [
        name
        for name, values in table.columns.items()
        if not any(word in fold(name) for word in _PREDICTIONS)
        and (distinct := {fold(value) for value in set(values)} - {""})
        and distinct <= folded
        and not any(map(str.isdigit, distinct))
    ]
    named = [name for name in _present(table, _LABELS) if name not in texts]
    found = _present(table, ["label"]) or [n for n in named if n in holding_classes] or holding_classes or named
    if len(found) > 1:
        raise SetupError(
            f"Cannot tell which column of {table.name} holds the gold label: {listing(found, 'or')}. "
            "Name it with --label COLUMN, or give --label none."
        )
    return found[0] if found else None


def id_column(table: Table, given: str | None) -> str | None:
    if given is not None:
        return None if given.lower() == "none" else _named(table, given, "--id")
    return find_name("id", table.columns)


def _named(table: Table, name: str, flag: str) -> str:
    found = find_name(name, table.columns)
    if found is None:
        raise SetupError(f"{table.name} has no column {name}, given as {flag}. {_columns(table)}")
    return found


def _present(table: Table, names: Sequence[str]) -> list[str]:
    return [column for name in names for column in table.columns if fold(column) == name]


def _is_prose(table: Table, name: str) -> bool:
    # In a file without a header, the first row would be taken for one and lost.
    is_header = len(name.split()) <= 3 and not any(title in values for title, values in table.columns.items())
    sample = [value for value in table.columns[name][:200] if value.strip()]
    return is_header and name[-1] not in ".!" and sum(len(value.split()) for value in sample) > 2.5 * len(sample)


def _columns(table: Table) -> str:
    return f"Its columns are: {listing((shorten(name, 40) for name in table.columns), most=30)}."
