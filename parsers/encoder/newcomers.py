"""Recognises operations that the shipped weights have never met, from their examples alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from interrolang.catalogue import Argument
from interrolang.models.sentence_encoder import SentenceEncoder
from interrolang.words import fold, phrase_pattern

from ..examples import ExampleMaker, read_lines
from ..requests import Request, Span
from ..selecting import SELECTING_TAGS
from .network import BASE_MODEL

_KNOWN_EXAMPLES_EACH = 25
_LEAST_SIMILARITY = 0.5


class Newcomers:
    """The fine-tuned encoder sorts everything into what it knows, so this compares in the base model's space."""

    def __init__(self, examples: Mapping[str, Sequence[str]]) -> None:
        maker = ExampleMaker(seed=0, sloppy=False)
        new = [(name, text) for name, texts in examples.items() for text in texts]
        old = [("", maker.make(name).text) for name in read_lines("utterances") for _ in range(_KNOWN_EXAMPLES_EACH)]
        self._names = [name for name, _ in new + old]
        self._encoder = SentenceEncoder(BASE_MODEL)
        self._vectors = self._encoder.embed([_without_numbers(text) for _, text in new + old])

    def recognise(self, request: Request) -> str | None:
        text = " ".join(word for word, _ in request.words)
        similarities = self._vectors @ self._encoder.embed([_without_numbers(text)])[0]
        best = int(np.argmax(similarities))
        return (self._names[best] or None) if similarities[best] >= _LEAST_SIMILARITY else None


def _without_numbers(text: str) -> str:
    """Two requests are not alike because both name id 8."""
    return "".join(character for character in text if not character.isdigit())


def with_own_arguments(request: Request, arguments: Mapping[str, Argument]) -> Request:
    """Keeps the tags that mean the same for every operation, and finds this one's choices by name."""
    text = fold(" ".join(word for word, _ in request.words))
    chosen = [
        Span(f"{argument.name}={choice}", choice, choice, None)
        for argument in arguments.values()
        for choice in argument.choices
        if phrase_pattern(fold(choice)).search(text)
    ]
    general = [span for span in request.spans if span.tag in SELECTING_TAGS | {"top", "class"}]
    return replace(request, spans=general + chosen)
