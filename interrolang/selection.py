"""Evaluates a filter on the data."""

import math
import operator
import random
from collections.abc import Callable, Sequence

from interrolang.dataset.rows import Row, own_text
from interrolang.errors import NotFoundError, QueryError, UnsupportedError
from interrolang.phrasing import listing
from interrolang.progress import each_of
from interrolang.query import filters as f
from interrolang.words import Texts, phrase_test, plain_words
from interrolang.workspace import Workspace

_COMPARE: dict[f.Comparator, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": lambda measured, said: math.isclose(measured, said, abs_tol=0.005),
    ">=": operator.ge,
    ">": operator.gt,
}


def select(filter: f.Filter | None, workspace: Workspace) -> list[Row]:
    if not workspace.data.test and not f.has_leaf(filter, f.OwnText, f.Split):
        raise UnsupportedError("No data is loaded. Give me a text of your own, or start with --data FILE.")
    return _Selector(workspace).select(filter or f.Split("test"), workspace.data.test)


def select_among(filter: f.Filter, rows: Sequence[Row], workspace: Workspace) -> list[Row]:
    return _Selector(workspace).select(filter, rows)


def asks_the_model(filter: f.Filter | None) -> bool:
    return any(
        isinstance(leaf, f.Outcome)
        or getattr(leaf, "source", "") == "predicted"
        or getattr(leaf, "measure", "") == "confidence"
        for leaf in f.leaves(filter)
    )


def _order(filter: f.Filter) -> int:
    """Within `and`: what brings rows in, then what is cheap, then what needs the model, then what picks."""
    if f.has_leaf(filter, f.Split, f.OwnText) and not (isinstance(filter, f.Not) and f.has_leaf(filter, f.OwnText)):
        return 0
    if f.has_leaf(filter, f.Random, f.Extreme):
        return 4
    if f.has_leaf(filter, f.Ids):
        return 1
    return 3 if asks_the_model(filter) else 2


class _Selector:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._data = workspace.data
        self._own_texts: dict[Texts, Row] = {}

    def select(self, filter: f.Filter, rows: Sequence[Row]) -> list[Row]:
        match filter:
            case f.And(parts):
                return self._all_of(parts, rows)
            case f.Or(parts):
                return list(dict.fromkeys(row for part in parts for row in self.select(part, rows)))
            case f.Not(f.Split(name)):
                return self._split("train" if name == "test" else "test")
            case f.Not(f.Outcome(correct)):
                # A row without a gold label is neither.
                return self.select(f.Outcome(not correct), rows)
            case f.Not(part):
                excluded = set(self.select(part, rows))
                return [row for row in rows if row not in excluded]
            case f.Split(name):
                return self._split(name)
            case f.OwnText(texts):
                return [self._own_text(texts)]
            case f.Ids(ids):
                return self._by_id(ids, rows)
            case f.Random(count, seed):
                return random.Random(seed).sample(rows, min(count, len(rows)))
            case f.Extreme(end, count, measure):
                values = self._measure(measure, rows)
                order = sorted(range(len(rows)), key=values.__getitem__, reverse=end == "highest")
                return [rows[index] for index in order[:count]]
        return [row for row, keep in zip(rows, self._test(filter, rows), strict=True) if keep]

    def _all_of(self, parts: Sequence[f.Filter], rows: Sequence[Row]) -> list[Row]:
        first, *rest = sorted(parts, key=_order)
        selected = self.select(first, rows)
        for part in rest:
            allowed = set(selected)
            selected = [row for row in self.select(part, selected) if row in allowed]
        return selected

    def _test(self, filter: f.Filter, rows: Sequence[Row]) -> list[bool]:
        match filter:
            case f.Contains(phrase):
                if not phrase.strip():
                    raise QueryError("There is no word to look for between the quotes.")
                holds = phrase_test(phrase)
                return [any(map(holds, row.texts)) for row in each_of(rows, "Searching the texts")]
            case f.HasClass("label", name):
                self._workspace.require_gold()
                return [row.gold == name for row in rows]
            case f.HasClass(_, name):
                return [label == name for label in self._predicted(rows)]
            case f.Outcome(correct):
                self._workspace.require_gold()
                pairs = zip(rows, self._predicted(rows), strict=True)
                return [row.gold is not None and (row.gold == label) == correct for row, label in pairs]
            case f.Comparison(measure, comparator, value):
                if measure == "confidence" and value > 1:
                    raise QueryError("A confidence lies between 0 and 1: write 0.9 for 90%.")
                return [_COMPARE[comparator](measured, value) for measured in self._measure(measure, rows)]
            case f.Column(said, cell):
                column = self._workspace.find_column(said)
                return [row.others.get(column, "").strip().casefold() == cell.strip().casefold() for row in rows]
        raise QueryError("There is nothing in focus yet.")

    def _measure(self, measure: f.Measure, rows: Sequence[Row]) -> list[float]:
        if measure == "words":
            return [len(plain_words(row.texts)) for row in each_of(rows, "Counting words")]
        return list(self._workspace.model.probabilities([row.texts for row in rows]).max(axis=1, initial=0))

    def _predicted(self, rows: Sequence[Row]) -> list[str]:
        model = self._workspace.model
        return [model.classes[best] for best in model.probabilities([row.texts for row in rows]).argmax(axis=1)]

    def _split(self, name: f.SplitName) -> list[Row]:
        if name == "train" and not self._data.train:
            raise UnsupportedError("No training data is loaded. Start with --train FILE to ask about it.")
        return list(self._data.train if name == "train" else self._data.test)

    def _own_text(self, texts: Texts) -> Row:
        columns = self._data.text_columns
        if not all(map(str.strip, texts)):
            raise QueryError("That text is empty.")
        if columns and len(texts) != len(columns):
            example = " ".join(f'"{column}"' for column in columns)
            raise QueryError(
                f"Here the model reads {'one text' if len(columns) == 1 else 'two texts'}: text {example}."
            )
        return self._own_texts.setdefault(texts, own_text(texts))

    def _by_id(self, ids: Sequence[f.RowId | f.IdRange], rows: Sequence[Row]) -> list[Row]:
        in_training = rows and all(row.split == "train" for row in rows)
        source, by_id = (
            (self._data.train, self._data.train_by_id) if in_training else (self._data.test, self._data.test_by_id)
        )
        if missing := [id for id in ids if not isinstance(id, f.IdRange) and str(id) not in by_id]:
            numbers = [row.id for row in source if isinstance(row.id, int)]
            known = f"They run from {min(numbers)} to {max(numbers)}." if numbers else ""
            raise NotFoundError(f"There is no id {listing(missing, 'or')}. {known}".strip())
        named: dict[Row, None] = {}
        for id in dict.fromkeys(ids):
            if isinstance(id, f.IdRange):
                low, high = sorted((id.first, id.last))
                rows_within = each_of(source, "Finding the ids")
                named |= {row: None for row in rows_within if isinstance(row.id, int) and low <= row.id <= high}
            else:
                named[by_id[str(id)]] = None
        allowed = set(named if rows is source else rows)
        return [row for row in named if row in allowed]
