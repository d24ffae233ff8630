"""Utterance in, reading out."""

import threading
from dataclasses import replace
from functools import cached_property

from interrolang.catalogue import Language, arguments_of
from interrolang.errors import QueryError
from interrolang.parsing import ACTS, AGAIN, RESET, Queries, Reading
from interrolang.query.filters import Column, OwnText
from interrolang.query.queries import Query, Step
from interrolang.settings import Settings

from ..composing import compose
from ..examples import PASTED, WHICH_WORDS
from ..requests import Request, Span
from .committee import Committee
from .newcomers import Newcomers, with_own_arguments
from .tagging import tag_requests
from .units import Hint, cut_units

_SURE = 0.45
_WORTH_OFFERING = 0.08


class EncoderParser:
    def __init__(self, settings: Settings) -> None:
        self._lock = threading.Lock()
        self._newcomers: dict[tuple[str, ...], Newcomers] = {}

    @cached_property
    def _committee(self) -> Committee:
        return Committee()

    def load(self) -> None:
        with self._lock:
            _ = self._committee

    def parse(self, utterance: str, language: Language) -> Reading:
        with self._lock:
            units = cut_units(utterance, language.classes, language.columns, language.values, self._committee.speller)
            requests = tag_requests(self._committee, utterance, units) if units else []
            requests = [self._with_newcomer(request, language) for request in requests]
        if len(units) == 1 and units[0].hint == Hint.QUOTE:
            return Reading((Query(OwnText((str(units[0].value),)), ()),))
        if len(units) == 1 and units[0].hint == Hint.VALUE and (value := str(units[0].value)) in language.values:
            return Reading((Query(Column(language.values[value], value), (Step(AGAIN),)),))
        if requests and all(request.operation == PASTED for request in requests):
            return Reading((Query(OwnText((utterance,)), ()),))
        requests = _meant(requests, language)
        if not requests:
            return Reading()
        chosen = [(_read_as(request), request) for request in requests]
        reading = _checked(compose(chosen, language), language)
        return replace(reading, doubts=_doubts(chosen, reading, language))

    def _with_newcomer(self, request: Request, language: Language) -> Request:
        known = self._committee.inventory.operations
        new = tuple(name for name in language.operations if name not in known)
        if new and new not in self._newcomers:
            self._newcomers[new] = Newcomers({name: language.operations[name].examples for name in new})
        name = self._newcomers[new].recognise(request) if new else None
        if name is None:
            return request
        return replace(with_own_arguments(request, arguments_of(language.operations[name])), operations=[(name, 1.0)])


def _meant(requests: list[Request], language: Language) -> list[Request]:
    """Beside a real request, a greeting, a pasted text or a fragment is no request of its own, but part of it."""
    real = [
        at
        for at, request in enumerate(requests)
        if request.operation in {*language.operations, WHICH_WORDS} - {"smalltalk"}
    ]
    if not real:
        return [request for request in requests if request.operation in ("smalltalk", *ACTS)][-1:]
    spans: dict[int, list[Span]] = {at: [] for at in real}
    for at, request in enumerate(requests):
        spans[min(real, key=lambda other: abs(other - at))] += request.spans
    return [replace(requests[at], spans=spans[at]) for at in real]


def _read_as(request: Request) -> str:
    """Going back to all the data is close to asking the same of all the data, and is the safer guess."""
    only_all = [span.tag for span in request.spans] == ["all"]
    may_reset = dict(request.operations).get(RESET, 0) >= _WORTH_OFFERING / 2
    return RESET if request.operation == AGAIN and only_all and may_reset else request.operation


def _checked(reading: Reading, language: Language) -> Reading:
    return reading if reading.act else replace(reading, queries=language.check(reading.queries))


def _doubts(chosen: list[tuple[str, Request]], reading: Reading, language: Language) -> tuple[Queries, ...]:
    position = min(range(len(chosen)), key=lambda index: chosen[index][1].operations[0][1])
    request = chosen[position][1]
    if request.operations[0][1] >= _SURE or reading.act:
        return ()
    readings = [reading.queries]
    for name, probability in request.operations[1:3]:
        if probability >= _WORTH_OFFERING and name in language.operations:
            try:
                other = [*chosen[:position], (name, request), *chosen[position + 1 :]]
                readings.append(_checked(compose(other, language), language).queries)
            except QueryError:
                continue
    return tuple(readings)
