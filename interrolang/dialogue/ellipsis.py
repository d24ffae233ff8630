"""Fills in what a turn leaves out, from the last request."""

from dataclasses import dataclass, replace

from interrolang.catalogue import Language, arguments_of
from interrolang.dialogue.state import State
from interrolang.operation import Scope
from interrolang.parsing import AGAIN, MORE, NO, SHOW, SMALLTALK, YES, Queries, Reading, with_default_step
from interrolang.phrasing import listing
from interrolang.query import filters as f
from interrolang.query.queries import UNSAID, Query, Step, Value
from interrolang.words import find_name, fold

# The same kind of edit goes by these names in different operations.
_ALIKE_METHODS = {
    "keyboard": "typo",
    "spelling": "typo",
    "typo": "keyboard",
    "synonym": "contextual",
    "contextual": "synonym",
}


@dataclass(frozen=True)
class Reply:
    """A turn that needs no query."""

    text: str
    asks: bool = False


def complete(reading: Reading, state: State, language: Language) -> Queries | Reply:
    query = reading.queries[0]
    if state.defined and reading.act == AGAIN and (meant := _about_the_term(reading, state.defined, language)):
        return (meant,)
    if state.waiting and query.filter is not None and (reading.act == AGAIN or not query.steps):
        named = query.filter
        return tuple(
            replace(q, filter=q.filter and f.map_leaves(q.filter, lambda x: named if isinstance(x, f.Previous) else x))
            for q in state.waiting
        )
    if state.last and refines(reading, state, language):
        return _again(state.last, None, dict(reading.changes), state, language)
    if reading.given_focus and state.focus:
        return reading.given_focus
    if reading.act is None and reading.narrows and state.last and state.last.filter == state.group:
        return (with_default_step(replace(query, filter=_as_meant(query.filter, reading, state.last))),)
    if reading.act is None:
        return tuple(map(with_default_step, reading.queries))
    if reading.act in (YES, NO):
        return _confirmed(reading.act == YES, state)
    if state.choices and isinstance(query.filter, f.Previous) and query.filter.places:
        place = query.filter.places[0]
        return state.choices[min(place, len(state.choices)) - 1 if place > 0 else -1]
    arguments = dict(query.steps[0].arguments)
    if state.last is None:
        return (
            (with_default_step(Query(query.filter, ())),)
            if query.filter
            else Reply("What would you like to know?", asks=True)
        )
    if reading.act == MORE:
        return _more(state.last, arguments.get("top"), language)
    if reading.bare_number and (renumbered := _with_number(state.last, reading.bare_number, language)):
        return (renumbered,)
    return _again(state.last, _as_meant(query.filter, reading, state.last), arguments, state, language)


def refines(reading: Reading, state: State, language: Language) -> bool:
    """Whether the turn only adds to the arguments of the last request, or changes its count."""
    if not (reading.changes and state.last):
        return False
    last = state.last.steps[-1]
    meant = {step.operation for query in (*reading.queries, *reading.given_focus) for step in query.steps}
    is_alike = last.operation in meant or (bool(reading.doubts) and set(reading.changes) == {"top"})
    is_new = all(name == "top" or name not in last.arguments for name in reading.changes)
    return is_alike and is_new and set(reading.changes) <= set(arguments_of(language.operations[last.operation]))


def _about_the_term(reading: Reading, term: str, language: Language) -> Query | None:
    """After "what is a counterfactual?", "make one for 8" runs it, and "and LIME?" defines that."""
    query = reading.queries[0]
    arguments = query.steps[0].arguments
    if query.filter is None and set(arguments) == {"method"} and reading.goes_on:
        return Query(None, (Step("define", {"term": str(arguments["method"]).replace("_", " ")}),))
    if reading.goes_on or not f.has_leaf(query.filter, f.Ids, f.OwnText, f.Previous):
        return None
    for name, operation in language.operations.items():
        methods = arguments_of(operation).get("method")
        if operation.scope is Scope.EACH and fold(term).startswith(name):
            return Query(query.filter, (_with_arguments(Step(name), dict(arguments), language),))
        if methods and (method := find_name(term, methods.choices)):
            return Query(query.filter, (_with_arguments(Step(name), {**arguments, "method": method}, language),))
    return None


def _as_meant(filter: f.Filter | None, reading: Reading, last: Query) -> f.Filter | None:
    pick = next((leaf for leaf in f.leaves(last.filter) if isinstance(leaf, f.Extreme)), None)
    if pick and isinstance(filter, f.Extreme) and not reading.has_count:
        return replace(filter, count=pick.count)
    is_new = not set(map(_kind, f.conjuncts(filter))) & set(map(_kind, f.conjuncts(last.filter)))
    names_texts = any(f.has_leaf(own, f.Ids, f.OwnText, f.Previous, f.Split) for own in (filter, last.filter))
    if reading.narrows and filter and last.filter and is_new and not names_texts:
        is_picked = f.has_leaf(last.filter, f.Random, f.Extreme)
        return f.join(f.And, [f.Previous(plural=True) if is_picked else last.filter, filter])
    return filter


def _with_number(last: Query, number: int, language: Language) -> Query | None:
    """After a request that named no text, a bare number takes the place of its length or its count."""
    step = last.steps[-1]
    if f.has_leaf(last.filter, f.Ids, f.OwnText) or language.operations[step.operation].scope is Scope.EACH:
        return None
    lengths = [leaf for leaf in f.leaves(last.filter) if isinstance(leaf, f.Comparison) and leaf.measure == "words"]
    if len(lengths) == 1 and step.operation != "show":
        return replace(last, filter=_swapped_in(replace(lengths[0], value=number), last.filter))
    if step.operation in ("keywords", "important") or ("top" in step.arguments and step.operation != "show"):
        return Query(last.filter, (*last.steps[:-1], _with_arguments(step, {"top": number}, language)))
    return None


def _confirmed(agreed: bool, state: State) -> Queries | Reply:
    if agreed and state.choices:
        return state.choices[0]
    if agreed:
        return Reply("Which text do you mean?", asks=True) if state.waiting else SMALLTALK
    if state.choices:
        return Reply("Sorry. Could you say it in other words?", asks=True)
    return Reply("All right. What would you like to know instead?")


def _again(
    last: Query, filter: f.Filter | None, arguments: dict[str, Value], state: State, language: Language
) -> Queries | Reply:
    if "method" in arguments:
        last, arguments["method"] = _for_method(last, str(arguments["method"]), language)
    takes = {name for step in last.steps for name in arguments_of(language.operations[step.operation])}
    edited = next((name for name in ("with", "append", "remove") if name in last.steps[-1].arguments), None)
    if edited and isinstance(filter, f.Contains):
        arguments, filter = {**arguments, edited: filter.phrase}, None
    if filter is None and set(arguments) == {"top"} and "top" not in takes and _is_one_id(last.filter):
        filter, arguments = f.Ids((int(arguments["top"]),)), {}
    if isinstance(filter, f.HasClass) and "class" in takes and any(_is_by_class(step, language) for step in last.steps):
        arguments, filter = {**arguments, "class": filter.name}, None
    target = _swapped_in(filter, last.filter) if filter else last.filter
    if "class" in arguments and ("class" not in takes or f.has_leaf(target, f.HasClass)):
        target = _with_class(target, str(arguments.pop("class")))
    if "top" in arguments and f.has_leaf(target, f.Random, f.Extreme) and ("top" not in takes or last.steps == SHOW):
        target = _with_count(target, int(arguments.pop("top")))
    if extra := set(arguments) - takes:
        operations = listing(step.operation for step in last.steps)
        return Reply(f"The last request ({operations}) has no {listing(sorted(extra), 'or')} to change.", asks=True)
    steps = tuple(_with_arguments(step, arguments, language) for step in last.steps)
    if filter is not None and not arguments and _calls_for_show(filter, steps, state, language):
        steps = SHOW
    return (Query(None if target == f.Split("test") else target, steps),)


def _for_method(last: Query, method: str, language: Language) -> tuple[Query, str]:
    """After "why?", "use LIME" asks for the operation that has this method."""

    def methods_of(name: str) -> tuple[str, ...]:
        argument = arguments_of(language.operations[name]).get("method")
        return argument.choices if argument else ()

    own = {choice for step in last.steps for choice in methods_of(step.operation)}
    if name := next((name for name in (method, _ALIKE_METHODS.get(method)) if name in own), None):
        return last, name
    owner = next((name for name in language.operations if method in methods_of(name)), None)
    return (Query(last.filter, (Step(owner),)) if owner and last.filter else last), method


def _is_one_id(filter: f.Filter | None) -> bool:
    return isinstance(filter, f.Ids) and len(filter.ids) == 1 and not isinstance(filter.ids[0], f.IdRange)


def _is_by_class(step: Step, language: Language) -> bool:
    """Whether a class that is named next is an argument of this step, and no filter."""
    by_metric = step.arguments.get("metric", "accuracy") != "accuracy"
    return "class" in step.arguments or by_metric or language.operations[step.operation].group == "Correction"


def _swapped_in(new: f.Filter, old: f.Filter | None) -> f.Filter:
    """After "wrong ones with plot", "and acting?" changes the word and keeps the rest."""
    parts = f.conjuncts(old)
    if isinstance(new, f.Contains | f.Column | f.HasClass | f.Comparison | f.Outcome):
        alike = [part for part in parts if _kind(part) == _kind(new)]
        if len(alike) == 1:
            return f.join(f.And, [new if part in alike else part for part in parts])
    return new


def _kind(filter: f.Filter) -> tuple[object, ...]:
    column = filter.name if isinstance(filter, f.Column) else None
    return type(filter), column, getattr(filter, "measure", None), getattr(filter, "source", None)


def _calls_for_show(filter: f.Filter, steps: tuple[Step, ...], state: State, language: Language) -> bool:
    """Whether "and this one?" is no repeat: the last request was about no single text, or has just listed it."""
    scopes = {language.operations[step.operation].scope for step in steps}
    from_list = isinstance(filter, f.Previous) and bool(filter.places)
    about_many = scopes <= {Scope.MANY} and (_is_one_id(filter) or from_list)
    return scopes == {Scope.NO_TEXTS} or about_many or (from_list and state.just_listed)


def _with_arguments(step: Step, arguments: dict[str, Value], language: Language) -> Step:
    takes = arguments_of(language.operations[step.operation])
    merged = {**step.arguments, **{name: value for name, value in arguments.items() if name in takes}}
    return Step(step.operation, {name: value for name, value in merged.items() if (name, value) not in UNSAID})


def _with_class(filter: f.Filter | None, name: str) -> f.Filter:
    if filter is None or not f.has_leaf(filter, f.HasClass):
        return f.join(f.And, [*f.conjuncts(filter), f.HasClass("label", name)])
    return f.map_leaves(filter, lambda leaf: replace(leaf, name=name) if isinstance(leaf, f.HasClass) else leaf)


def _with_count(filter: f.Filter | None, count: int) -> f.Filter | None:
    return filter and f.map_leaves(
        filter, lambda leaf: replace(leaf, count=count) if isinstance(leaf, f.Random | f.Extreme) else leaf
    )


def _more(last: Query, extra: Value | None, language: Language) -> Queries | Reply:
    step = last.steps[-1]
    top = getattr(language.bind(step), "top", None)
    pick = next((leaf for leaf in f.leaves(last.filter) if isinstance(leaf, f.Random | f.Extreme)), None)
    if pick is not None and (top is None or step.operation == "show"):
        count = int(extra or pick.count) + (pick.count if isinstance(pick, f.Extreme) else 0)
        return (replace(last, filter=_with_count(last.filter, count)),)
    if top is None:
        return Reply("That was the whole answer. What else would you like to know?", asks=True)
    return (Query(last.filter, (Step(step.operation, {**step.arguments, "top": top + int(extra or top)}),)),)
