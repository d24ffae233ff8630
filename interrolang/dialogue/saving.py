"""A conversation's memory as JSON values. Queries are kept in their printed form."""

from typing import Any

from interrolang.dataset.corrections import Correction
from interrolang.dataset.rows import Row
from interrolang.dialogue.state import State
from interrolang.operation import Suggestion
from interrolang.query import filters as f
from interrolang.query.grammar import read_queries
from interrolang.query.queries import Query, queries_source


def saved(state: State) -> dict[str, Any]:
    return {
        "focus": state.focus and str(state.focus),
        "group": state.group and str(state.group),
        "listed": list(map(str, state.listed)),
        "just_listed": state.just_listed,
        "edits": list(map(str, state.edits)),
        "history": list(map(str, state.history)),
        "waiting": list(map(str, state.waiting)),
        "choices": list(map(queries_source, state.choices)),
        "offered": [(offer.question, str(offer.query)) for offer in state.offered],
        "corrections": [
            (change.kind, [(row.id, row.split, row.texts, row.gold) for row in change.rows])
            for change in state.corrections
        ],
    }


def restored(values: dict[str, Any]) -> State:
    return State(
        focus=values["focus"] and _filter(values["focus"]),
        group=values["group"] and _filter(values["group"]),
        listed=tuple(map(_filter, values["listed"])),
        just_listed=values["just_listed"],
        edits=tuple(map(_filter, values["edits"])),
        history=tuple(map(_query, values["history"])),
        waiting=tuple(map(_query, values["waiting"])),
        choices=tuple(map(read_queries, values["choices"])),
        offered=tuple(Suggestion(question, _query(source)) for question, source in values["offered"]),
        corrections=tuple(
            Correction(kind, tuple(Row(id, split, tuple(texts), gold) for id, split, texts, gold in rows))
            for kind, rows in values["corrections"]
        ),
    )


def _query(source: str) -> Query:
    return read_queries(source)[0]


def _filter(source: str) -> f.Filter:
    return f.join(f.And, f.conjuncts(_query(source).filter))
