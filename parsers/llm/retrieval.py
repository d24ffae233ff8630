"""Example utterances with their queries, and the search for those nearest to an utterance."""

from dataclasses import dataclass

import numpy as np

from interrolang.catalogue import Language
from interrolang.errors import QueryError
from interrolang.models.sentence_encoder import SentenceEncoder
from interrolang.parsing import ACTS

from ..composing import compose
from ..examples import OFF_TOPIC, PASTED, WHICH_WORDS, Example, ExampleMaker, read_lines
from ..requests import Request, Span
from . import dialect

_EXAMPLES = 3000
_LONGEST_EXAMPLE = 110


@dataclass(frozen=True)
class Shot:
    utterance: str
    query: str


class Shots:
    """Written out with the loaded classes, so that the LLM sees the names it must use."""

    def __init__(self, language: Language, encoder: SentenceEncoder) -> None:
        maker = ExampleMaker(seed=0, sloppy=False, classes=language.classes)
        made = (_shot(example, language) for example in [*(maker.make() for _ in range(_EXAMPLES)), *maker.terse()])
        unmet = (kind for name, kind in language.operations.items() if name not in read_lines("utterances"))
        own = (_shot(Example(text, requests=[(0, kind.name)]), language) for kind in unmet for text in kind.examples)
        self._shots = list({shot.utterance: shot for shot in (*made, *own) if shot}.values())
        self._encoder = encoder
        self._vectors = encoder.embed_dataset([shot.utterance for shot in self._shots])

    def nearest(self, utterance: str, count: int) -> list[Shot]:
        """The nearest first."""
        order = np.argsort(-(self._vectors @ self._encoder.embed([utterance])[0]), kind="stable")
        return [self._shots[index] for index in order[:count]]


def _shot(example: Example, language: Language) -> Shot | None:
    names = [name for _, name in example.requests]
    if len(example.text) > _LONGEST_EXAMPLE or not {*names} <= {
        *language.operations,
        *ACTS,
        OFF_TOPIC,
        PASTED,
        WHICH_WORDS,
    }:
        return None
    if names[0] in (OFF_TOPIC, PASTED):
        return Shot(example.text, names[0])
    ends = [*(start for start, _ in example.requests[1:]), len(example.text)]
    requests = [
        (name, Request([], [_span(example, *tag) for tag in example.tags if start <= tag[0] < end], [], []))
        for (start, name), end in zip(example.requests, ends, strict=True)
    ]
    reading = compose(requests, language)
    try:
        queries = reading.queries if reading.act else language.check(reading.queries)
    except QueryError:
        return None
    return None if reading.unused else Shot(example.text, dialect.write(queries))


def _span(example: Example, start: int, end: int, tag: str) -> Span:
    said = example.text[start:end].strip("\"'“”")
    return Span(tag, said, said, said)
