"""Builds a request's filter from its tagged spans."""

import difflib
from collections.abc import Sequence
from typing import Literal

from interrolang.catalogue import Language
from interrolang.query import filters as f
from interrolang.words import fold

from .numbers import read_number, read_place
from .requests import Span

_COMPARATORS: dict[str, f.Comparator] = {"lt": "<", "le": "<=", "eq": "=", "ge": ">=", "gt": ">"}
_EXTREMES: dict[str, tuple[Literal["lowest", "highest"], f.Measure]] = {
    "shortest": ("lowest", "words"),
    "longest": ("highest", "words"),
    "least_sure": ("lowest", "confidence"),
    "most_sure": ("highest", "confidence"),
}
PICKS = ("random", *_EXTREMES)
SELECTING_TAGS = frozenset(
    "id id_to text text2 contains label predicted wrong correct false_positive false_negative words confidence n "
    "single column value train test all it those nth edit not or".split()
) | {*_COMPARATORS, *PICKS}
_PICKED_BY_DEFAULT = 5


def class_named(span: Span, language: Language) -> str:
    """The loaded class that the span comes closest to; else its words, for the error that lists the classes."""
    if span.name in language.classes:
        return str(span.name)
    said, names = fold(span.mended), {fold(name): name for name in language.classes}
    starting = [key for key in names if len(said) > 2 and key.startswith(said)]
    near = starting if len(starting) == 1 else difflib.get_close_matches(said, names, 1, 0.8)
    return names[near[0]] if near else span.said


class FilterBuilder:
    """`contrasts` is for operations that take two texts, where "it" counts beside a named one."""

    def __init__(self, spans: Sequence[Span], language: Language, contrasts: bool) -> None:
        self._spans = spans
        self._language = language
        self._contrasts = contrasts
        self._comparators = [_COMPARATORS[span.tag] for span in spans if span.tag in _COMPARATORS]
        self._columns = [span.name or span.said for span in spans if span.tag == "column"]
        self._ids: list[f.RowId | f.IdRange] = []
        self._texts: list[tuple[str, ...]] = []
        self._conditions: list[f.Filter] = []
        self.unused: list[str] = []

    def build(self, count: int | None) -> f.Filter | None:
        """`count` is how many texts to pick."""
        self._read_spans()
        named = self._named_texts()
        conditions = self._conditions
        if len(self._ids) + len(self._texts) == 1 and not any(isinstance(id, f.IdRange) for id in self._ids):
            # In "why is the negative review 8 wrong?" the other words describe the text; they do not test it.
            conditions = [c for c in conditions if isinstance(c, f.Split | f.Not) and not self._texts]
        picks = [self._pick(tag, count) for tag in dict.fromkeys(s.tag for s in self._spans) if tag in PICKS]
        pointer = self._pointer()
        if pointer and self._contrasts and named and not pointer.plural:
            named, pointer = [pointer, *named], None
        if pointer and (named or (not pointer.plural and not pointer.places and (conditions or picks))):
            pointer = None
        parts = [*([pointer] if pointer else []), *([f.join(f.Or, named)] if named else []), *conditions, *picks]
        return f.join(f.And, sorted(parts, key=lambda part: not isinstance(part, f.Split))) if parts else None

    def _read_spans(self) -> None:
        negated = either = False
        for span in self._spans:
            if span.tag in ("not", "or"):
                negated, either = negated or span.tag == "not", either or span.tag == "or"
            elif span.tag == "id" and negated:
                self._conditions.append(f.Not(f.Ids((_id(span),))))
                negated = False
            elif span.tag in ("id", "id_to", "text", "text2"):
                self._name_text(span)
                either = False
            elif (condition := self._condition(span)) is not None:
                self._add(f.Not(condition) if negated else condition, either)
                negated = either = False
        self.unused += self._columns

    def _name_text(self, span: Span) -> None:
        if (
            span.tag == "id_to"
            and self._ids
            and isinstance(first := self._ids[-1], int)
            and isinstance(last := _id(span), int)
        ):
            self._ids[-1] = f.IdRange(first, last)
        elif span.tag in ("id", "id_to"):
            self._ids.append(_id(span))
        elif self._texts and len(self._texts[-1]) == 1 and (span.tag == "text2" or self._language.pairs):
            self._texts[-1] += (span.said,)
        else:
            self._texts.append((span.said,))

    def _add(self, condition: f.Filter, either: bool) -> None:
        last = self._conditions[-1] if self._conditions else None
        if either and isinstance(last, f.Not) and not isinstance(condition, f.Not):
            # "Without A or B" denies both.
            self._conditions.append(f.Not(condition))
        elif last is not None and (either or _exclude_each_other(last, condition)):
            self._conditions[-1] = f.join(f.Or, [last, condition])
        else:
            self._conditions.append(condition)

    def _condition(self, span: Span) -> f.Filter | None:
        match span.tag:
            case "contains" if any(map(str.isalnum, span.said)) or len(span.said) == 1:
                return f.Contains(span.said)
            case "label" | "predicted" as source:
                return f.HasClass(source, class_named(span, self._language))
            case "wrong" | "correct":
                return f.Outcome(span.tag == "correct")
            case "train" | "test" as split:
                return f.Split(split)
            case "words" | "confidence" as measure if (value := read_number(span.mended)) is not None:
                is_percentage = measure == "confidence" and (value > 1 or "%" in span.said)
                comparator = self._comparators.pop(0) if self._comparators else "="
                return f.Comparison(measure, comparator, round(value / 100, 6) if is_percentage else value)
            case "value":
                return self._column(span)
            case "false_positive" | "false_negative" if len(self._language.classes) == 2:
                positive = self._language.positive_class
                negative = next(name for name in self._language.classes if name != positive)
                predicted = positive if span.tag == "false_positive" else negative
                return f.And((f.HasClass("predicted", predicted), f.Outcome(False)))
            case "words" | "confidence" | "false_positive" | "false_negative":
                self.unused.append(span.said)
        return None

    def _column(self, span: Span) -> f.Filter:
        known = self._language.values.get(span.name or "")
        earlier = [leaf.name for part in self._conditions for leaf in f.leaves(part) if isinstance(leaf, f.Column)]
        column = self._columns.pop(0) if self._columns else known or next(reversed(earlier), None)
        return f.Column(column, str(span.name) if known else span.said) if column else f.Contains(span.said)

    def _named_texts(self) -> list[f.Filter]:
        return [*([f.Ids(tuple(dict.fromkeys(self._ids)))] if self._ids else []), *map(f.OwnText, self._texts)]

    def _pick(self, tag: str, count: int | None) -> f.Filter:
        single = any(span.tag == "single" for span in self._spans)
        count = count or (1 if single else _PICKED_BY_DEFAULT)
        if tag == "random":
            return f.Random(count)
        end, measure = _EXTREMES[tag]
        return f.Extreme(end, count, measure)

    def _pointer(self) -> f.Previous | None:
        tags = {span.tag for span in self._spans}
        places = tuple(place for span in self._spans if span.tag == "nth" and (place := read_place(span.mended)))
        if not tags & {"it", "those", "nth", "edit"}:
            return None
        return f.Previous(plural="those" in tags and not places, places=places, edit="edit" in tags)


def _id(span: Span) -> f.RowId:
    number = read_number(span.mended)
    is_code = any(map(str.isdigit, span.said)) and (span.said[0].isalpha() or span.said.startswith("00"))
    return span.said if is_code or not isinstance(number, int) else number


def _exclude_each_other(first: f.Filter, second: f.Filter) -> bool:
    """Then "and" means both groups, as in "the positive and the neutral reviews"."""
    if isinstance(first, f.HasClass) and isinstance(second, f.HasClass):
        return first.source == second.source
    return isinstance(first, f.Column) and isinstance(second, f.Column) and first.name == second.name
