"""Recognises operations that the shipped weights have never met, from their examples alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from interrolang.catalogue import Argument
from interrolang.models.sentence_encoder import SentenceEncoder, Vectors
from interrolang.words import fold, phrase_pattern

from ..examples import ExampleMaker, read_lines
from ..requests import Request, Span
from ..selecting import SELECTING_TAGS

_SIMILARITY_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_KNOWN_EXAMPLES_EACH = 25
_LEAST_SIMILARITY = 0.45
# A newcomer has a few examples against the known operations' many.
_HEAD_START = 0.08


class Newcomers:
    """The fine-tuned encoder sorts everything into what it knows, so this compares in a general model's space."""

    def __init__(self, examples: Mapping[str, Sequence[str]]) -> None:
        nouns = "|".join(noun for noun in read_lines("phrases")["item"] if noun.isalpha())
        self._reference = re.compile(rf"\b(?:{nouns}|ids?|number|no)?\W{{0,3}}\d+\b", re.IGNORECASE)
        self._encoder = SentenceEncoder(_SIMILARITY_MODEL)
        maker = ExampleMaker(seed=0, sloppy=False)
        self._known = self._embed(
            [maker.make(name).text for name in read_lines("utterances") for _ in range(_KNOWN_EXAMPLES_EACH)]
        )
        self._new = {name: _with_centre(self._embed(texts)) for name, texts in examples.items() if texts}

    def recognise(self, request: Request) -> str | None:
        (vector,) = self._embed([" ".join(word for word, _ in request.words)])
        needed = max(_LEAST_SIMILARITY, float((self._known @ vector).max()) - _HEAD_START)
        similarity, name = max(
            ((float((vectors @ vector).max()), name) for name, vectors in self._new.items()), default=(0, "")
        )
        return name if similarity > needed else None

    def _embed(self, texts: Sequence[str]) -> Vectors:
        # Two requests are not alike because both name an id.
        return self._encoder.embed([self._reference.sub(" it", text) for text in texts])


def _with_centre(vectors: Vectors) -> Vectors:
    centre = vectors.mean(axis=0)
    return np.vstack([vectors, centre / np.linalg.norm(centre)])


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
