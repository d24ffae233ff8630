"""The one path to the model's predictions."""

import copy
import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from interrolang.errors import UnsupportedError
from interrolang.models.memory import Memory
from interrolang.progress import report
from interrolang.words import Span, Texts

Floats = NDArray[np.float64]
Batch = tuple[Sequence[int], Floats]
"""Positions in the input, and a row for each of the texts there."""

_REMEMBERED_TEXTS, _REMEMBERED_ATTRIBUTIONS = 2_000_000, 5_000


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]


class Classifier(ABC):
    has_head = True
    has_gradients = False
    has_states = False
    can_be_opened = False
    predicts_words = False
    has_representations = False

    def __init__(self, name: str, classes: Sequence[str]) -> None:
        self.name = name
        self.classes = tuple(classes)
        self._forget()
        self._lock = threading.RLock()
        self._unshifted: Classifier = self
        self._head_shift: Floats | None = None

    def _forget(self) -> None:
        self.predictions = Memory[Texts](np.float64, _REMEMBERED_TEXTS)
        self.attributions = Memory[tuple[tuple[Texts, ...], object]](np.float64, _REMEMBERED_ATTRIBUTIONS)
        """By the texts that they explain, and all else that they depend on."""

    def keep_on_disk(self, is_of_the_dataset: Callable[[Texts], bool]) -> None:  # noqa: B027
        """Only a model whose revision is known can."""

    @abstractmethod
    def _run(self, texts: Sequence[Texts], rough: bool) -> Iterator[Batch]:
        """Runs the model, holding the lock for one batch at a time so that conversations take turns."""

    @property
    @abstractmethod
    def facts(self) -> dict[str, str]:
        """What the model records about itself, by model card field."""

    @property
    def has_generic_classes(self) -> bool:
        return self.has_head and all(name in (f"LABEL_{index}", str(index)) for index, name in enumerate(self.classes))

    @property
    def revision(self) -> str | None:
        """Changes whenever the predictions could. None where that cannot be known, as for a function."""
        return None

    def require_head(self) -> None:  # noqa: B027
        """Raises for a model that predicts no class."""

    def read_spans(self, texts: Texts) -> tuple[Span, ...]:
        """The part of each text that reaches the model."""
        return tuple((0, len(text)) for text in texts)

    def truncates(self, texts: Texts) -> bool:
        return self.read_spans(texts) != tuple((0, len(text)) for text in texts)

    def probabilities(self, texts: Sequence[Texts]) -> Floats:
        """Probabilities to report. They are remembered, so that two answers cannot disagree."""
        return np.array(self.predictions.recall(texts, self._exactly)).reshape(len(texts), len(self.classes))

    def _exactly(self, texts: Sequence[Texts]) -> Iterator[Batch]:
        if self._head_shift is None:
            yield from tracked(self._run(texts, rough=False), len(texts), "Running the model")
        else:
            # From what the unshifted model remembers, so that a correction costs no further pass over the data.
            model = self._unshifted
            yield range(len(texts)), shifted(model.probabilities(texts), model.representations(texts), self._head_shift)

    def with_shifted_head(self, shift: Floats) -> Self:
        """A view of the same model in which `shift` is added to the last layer. This one stays as it is."""
        view = copy.copy(self)
        view._forget()
        view._head_shift = shift
        return view

    def try_out(self, texts: Sequence[Texts], rough: bool = False) -> Floats:
        """Probabilities of the passing variants that a method makes, which are not remembered.

        Rough ones may be a few points off, and take half the time.
        """
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        probabilities = np.empty((len(places), len(self.classes)))
        for positions, batch in tracked(self._run(list(places), rough), len(places), "Trying changed texts"):
            probabilities[list(positions)] = batch
        return probabilities[[places[text] for text in texts]]

    def try_out_once(self, variants: Sequence[Texts], of: Sequence[Texts]) -> Floats:
        """Rough probabilities of many variants `of` some texts, remembered as a whole."""
        key = tuple(of), hashlib.sha256(repr(variants).encode(errors="surrogatepass")).hexdigest()
        (flat,) = self.attributions.recall([key], lambda _: [([0], [self.try_out(variants, rough=True).ravel()])])
        return flat.reshape(len(variants), len(self.classes))

    def representations(self, texts: Sequence[Texts]) -> Any:
        """What the model's last, linear layer reads, with a row for each text. The matrix may be sparse."""
        raise UnsupportedError(f"That needs the inner representation of a text, which {self.name} does not give.")

    def predict(self, texts: Sequence[Texts]) -> list[Prediction]:
        probabilities, classes = self.probabilities(texts), self.classes
        rows = zip(probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True)
        return [Prediction(classes[best], dict(zip(classes, row, strict=True))) for best, row in rows]

    def predict_one(self, texts: Texts) -> Prediction:
        return self.predict([texts])[0]


def tracked(batches: Iterator[Batch], total: int, doing: str) -> Iterator[Batch]:
    if not total:
        return
    done = 0
    report(doing, 0)
    for positions, batch in batches:
        yield positions, batch
        done += len(positions)
        report(f"{doing}: {done:,} of {total:,}", done / total)


def head_logits(features: Any, weights: Floats) -> Floats:
    """The last row of `weights` is the bias."""
    return np.asarray(features @ weights[:-1] + weights[-1])


def softmax(logits: Floats) -> Floats:
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))


def shifted(probabilities: Floats, features: Any, shift: Floats) -> Floats:
    return softmax(np.log(np.maximum(probabilities, 1e-300)) + head_logits(features, shift))


def log_odds(probabilities: Floats, target: int) -> Floats:
    """How far each row leans to `target`. Unlike a probability, this still moves when the model is sure."""
    clipped = np.maximum(probabilities, 1e-12)
    others = np.delete(clipped, target, axis=-1).sum(axis=-1)
    return np.asarray(np.log(clipped[..., target]) - np.log(others))
