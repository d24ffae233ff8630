"""Replaces what points back, such as "it" and "those", with the texts that are meant."""

from dataclasses import replace

from interrolang.catalogue import Language
from interrolang.dialogue.state import State
from interrolang.errors import NotFoundError
from interrolang.operation import Scope
from interrolang.phrasing import counted
from interrolang.query import filters as f
from interrolang.query.queries import Query


class NoFocusError(Exception):
    """The query is about a text that has not been named."""


def with_fresh_sample(query: Query, state: State) -> Query:
    """Asking twice for a random text should not give the same one."""
    drawn = {earlier.filter for earlier in state.history if f.has_leaf(earlier.filter, f.Random)}
    filter = query.filter
    while filter is not None and filter in drawn:
        filter = f.map_leaves(filter, lambda x: replace(x, seed=x.seed + 1) if isinstance(x, f.Random) else x)
    return replace(query, filter=filter)


def resolve(query: Query, state: State, language: Language) -> Query:
    """Replaces `previous`."""
    if query.filter is None or not f.has_leaf(query.filter, f.Previous):
        return query
    scopes = {language.operations[step.operation].scope for step in query.steps}
    by_text = query.filter == f.Previous() and Scope.EACH in scopes
    narrows = isinstance(query.filter, f.And) or scopes <= {Scope.MANY}

    def replaced(leaf: f.Leaf) -> f.Filter:
        if not isinstance(leaf, f.Previous):
            return leaf
        found = _referent(leaf, state)
        if found is None and (narrows or (leaf.plural and not by_text)):
            return f.Split("test")
        if found is None:
            raise NoFocusError
        # "Explain those" means the ones on the screen, not a sample of all that matched.
        return _merged(state.listed) if by_text and found == state.group and state.listed else found

    parts = [part for part in f.conjuncts(f.map_leaves(query.filter, replaced)) if part != f.Split("test")]
    return replace(query, filter=f.join(f.And, parts) if parts else None)


def in_default_split(query: Query, language: Language) -> Query:
    """For `unlearn`, "id 8" is a training row. What is in focus stays the rows that it is."""
    is_about_training = all(language.operations[step.operation].default_split == "train" for step in query.steps)
    if not is_about_training or query.filter is None or f.has_leaf(query.filter, f.Split, f.OwnText, f.Previous):
        return query
    return replace(query, filter=f.join(f.And, [f.Split("train"), *f.conjuncts(query.filter)]))


def _referent(pointer: f.Previous, state: State) -> f.Filter | None:
    if pointer.edit and state.edits:
        return _at_places(pointer.places or (range(1, len(state.edits) + 1) if pointer.plural else (1,)), state.edits)
    if pointer.edit:
        raise NotFoundError("There is no edited text to go back to. Ask for a counterfactual or a variant first.")
    if pointer.places:
        return _at_places(pointer.places, state.listed) if state.listed else None
    return (state.group or state.focus) if pointer.plural else state.focus


def _at_places(places: tuple[int, ...] | range, items: tuple[f.Filter, ...]) -> f.Filter:
    if max(places) > len(items):
        raise NotFoundError(f"The last list has only {counted(len(items), 'text')}.")
    return _merged(tuple(items[place - 1 if place > 0 else -1] for place in places))


def _merged(items: tuple[f.Filter, ...]) -> f.Filter:
    ids = tuple(id for item in items if isinstance(item, f.Ids) for id in item.ids)
    return f.join(f.Or, [*([f.Ids(ids)] if ids else []), *(item for item in items if not isinstance(item, f.Ids))])
