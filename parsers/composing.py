"""Composes tagged requests into queries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from interrolang.catalogue import Argument, Language, arguments_of
from interrolang.operation import Scope
from interrolang.parsing import ACTS, AGAIN, MORE, Reading
from interrolang.query import filters as f
from interrolang.query.queries import UNSAID, Query, Step, Value
from interrolang.words import find_name

from .examples import WHICH_WORDS
from .follow_ups import with_follow_up_readings
from .numbers import read_number
from .requests import Request, Span
from .selecting import PICKS, SELECTING_TAGS, FilterBuilder, class_named

_IMPLIED = {"mistakes": {"wrong", "random"}, "unlearn": {"train"}, "influence": {"train"}}


@dataclass(frozen=True)
class _Part:
    filter: f.Filter | None
    step: Step
    scope: Scope
    about_all: bool
    unused: list[str]


def compose(requests: Sequence[tuple[str, Request]], language: Language) -> Reading:
    """Each request comes with the operation to read it as."""
    if any(name == WHICH_WORDS for name, _ in requests):
        about_data, about_text = (
            compose([(operation if name == WHICH_WORDS else name, request) for name, request in requests], language)
            for operation in ("important", "attribute")
        )
        names_texts = any(f.has_leaf(query.filter, f.Ids, f.OwnText, f.Previous) for query in about_data.queries)
        return about_text if names_texts else replace(about_data, given_focus=about_text.queries)
    parts = [_part(operation, request, language) for operation, request in requests]
    queries: list[Query] = []
    for position, part in enumerate(parts):
        if position and part.step == Step(parts[position - 1].step.operation) and part.filter:
            # "F1 on the short ones, and on the long ones" says its arguments once.
            part = replace(part, step=parts[position - 1].step)
        if position + 1 < len(parts) and "metric" in part.step.arguments and part.filter is None:
            # So does "precision and recall for spam".
            later = parts[position + 1].step
            shared = {
                key: value for key, value in later.arguments.items() if key == "class" and "metric" in later.arguments
            }
            part = replace(part, step=Step(part.step.operation, {**shared, **part.step.arguments}))
        if position and (term := parts[position - 1].step.arguments.get("term")):
            part = replace(part, step=_with_term(part.step, str(term), language))
        if queries and _shares_selection(part, parts[position - 1], queries[-1].filter):
            queries[-1] = Query(queries[-1].filter, _with_step(queries[-1].steps, part.step))
        else:
            queries.append(Query(_own_filter(part, parts[position + 1 :]), (part.step,)))
    unused = tuple(said for part in parts for said in part.unused)
    reading = Reading(tuple(queries), unused=unused)
    return with_follow_up_readings(reading, requests[0][1]) if len(requests) == 1 else reading


def _with_term(step: Step, term: str, language: Language) -> Step:
    """In "what is LIME? Run it on 8", the term that was defined is the method."""
    takes = _takes(step.operation, language).values()
    named = {argument.name: choice for argument in takes if (choice := find_name(term, argument.choices))}
    return Step(step.operation, {**named, **step.arguments})


def _with_step(steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    """The same operation twice is one request, unless the two disagree on an argument."""
    last = steps[-1]
    merged = {**last.arguments, **step.arguments}
    if last.operation == step.operation and all(merged[name] == value for name, value in last.arguments.items()):
        return (*steps[:-1], Step(step.operation, merged))
    return (*steps, step)


def _shares_selection(part: _Part, before: _Part, selection: f.Filter | None) -> bool:
    if part.filter == selection and not (
        isinstance(part.filter, f.Previous) and (part.filter.places or part.filter.edit)
    ):
        return True
    if isinstance(part.filter, f.Previous):
        # After "similar" or "mistakes", "them" are the texts found, which only the dialogue knows.
        found = part.filter.plural and (before.scope is Scope.EACH or before.step.operation == "mistakes")
        return not (part.filter.places or part.filter.edit or found or selection is None)
    return part.filter is None and not part.about_all and selection is not None and _borrows(part, before, selection)


def _borrows(part: _Part, other: _Part, selection: f.Filter) -> bool:
    """Whether a request that names no texts is about those of its neighbour."""
    if part.scope is Scope.MANY:
        return other.scope is Scope.MANY
    return part.scope is not Scope.NO_TEXTS and not (part.scope is Scope.ANY and selection == f.Split("test"))


def _own_filter(part: _Part, later: Sequence[_Part]) -> f.Filter | None:
    if part.filter is not None or part.about_all:
        return part.filter
    lender = next((other for other in later if other.filter is not None), None)
    points_back = lender and isinstance(lender.filter, f.Previous) and part.scope in (Scope.MANY, Scope.ANY)
    if lender and lender.filter and not points_back and _borrows(part, lender, lender.filter):
        return lender.filter
    return f.Previous() if part.scope in (Scope.FOCUS, Scope.EACH) else None


def _part(name: str, request: Request, language: Language) -> _Part:
    scope = Scope.ANY if name in ACTS else language.operations[name].scope
    takes = _takes(name, language)
    # Where no one text can be meant, "it" is the model.
    implied = _IMPLIED.get(name, set()) | ({"it"} if scope is Scope.MANY else set())
    spans = [span for span in request.spans if span.tag not in implied]
    ends = any(word.startswith(("end", "finish")) for word, tag in request.words if not tag)
    spans = [_retagged(span, name, takes, spans, ends) for span in spans]
    arguments, unused = _arguments(name, [span for span in spans if span.tag not in SELECTING_TAGS], takes, language)
    counts = [read_number(span.mended) for span in spans if span.tag == "n"]
    count = int(counts[0]) if counts and counts[0] else None
    about_all = any(span.tag == "all" for span in spans)
    if scope is Scope.NO_TEXTS or (name in ACTS and name != AGAIN):
        splits = [f.Split("train") for span in spans if span.tag == "train" and name == "datasheet"]
        return _Part(splits[0] if splits else None, Step(name, arguments), scope, about_all, unused)
    builder = FilterBuilder(spans, language, contrasts=name not in ACTS and language.operations[name].contrasts)
    filter = builder.build(count)
    if count and not f.has_leaf(filter, f.Random, f.Extreme):
        filter = f.join(f.And, [*f.conjuncts(filter), f.Random(count)])
    if any(isinstance(leaf, f.Column) and leaf.name == arguments.get("by") for leaf in f.conjuncts(filter)):
        del arguments["by"]
    if name == AGAIN and about_all and filter is None:
        filter = f.Split("test")
    # Elsewhere a class can simply restate the prediction, and a correction names the value that it takes back.
    restates = scope is not Scope.MANY or name == "confusion"
    untagged = [span.said for span in request.untagged if name != AGAIN and not (restates and span.name)]
    unused += builder.unused + untagged
    return _Part(filter, Step(name, arguments), scope, about_all, unused)


def _takes(name: str, language: Language) -> dict[str, Argument]:
    """An elliptical turn may change the argument of any operation."""
    if name not in (AGAIN, MORE):
        return arguments_of(language.operations[name]) if name in language.operations else {}
    return {key: value for operation in language.operations.values() for key, value in arguments_of(operation).items()}


def _retagged(span: Span, name: str, takes: dict[str, Argument], spans: Sequence[Span], ends: bool) -> Span:
    """Sends a count or a class to the place that this operation has for it."""
    tags = [other.tag for other in spans]
    picks = any(tag in PICKS for tag in tags)
    if span.tag == "top" and "n" not in tags and ("top" not in takes or (picks and name in ("show", AGAIN))):
        return replace(span, tag="n") if "id" not in tags else span
    if span.tag == "n" and not picks and "top" in takes and "top" not in tags:
        return replace(span, tag="top")
    # Among the texts of one gold label, its precision would always be 100%.
    by_class = any(tag.startswith("metric=") and tag != "metric=accuracy" for tag in tags)
    if span.tag == "label" and by_class and "class" in takes and not {"class", "not"} & set(tags):
        return replace(span, tag="class")
    if span.tag == "with" and name == "whatif" and not {"replace", "remove", "append"} & set(tags) and ends:
        return replace(span, tag="append")
    if span.tag == "class" and "class" not in takes:
        return replace(span, tag="label")
    return span


def _arguments(
    name: str, spans: Sequence[Span], takes: dict[str, Argument], language: Language
) -> tuple[dict[str, Value], list[str]]:
    arguments: dict[str, Value] = {}
    unused = []
    for span in spans:
        key, _, choice = span.tag.partition("=")
        if (key, choice) in UNSAID and name != AGAIN:
            continue
        value = choice or (_value(span, takes[key], language) if key in takes else None)
        fits = key in takes and (name == AGAIN or not takes[key].choices or value in takes[key].choices)
        if value is None or not fits or arguments.setdefault(key, value) != value:
            unused.append(span.said)
    return arguments, unused


def _value(span: Span, argument: Argument, language: Language) -> Value | None:
    if argument.kind == "number":
        number = read_number(span.mended)
        return number if isinstance(number, int) else None
    if argument.kind == "class":
        return class_named(span, language)
    return span.name if argument.name == "by" and span.name else span.said
