"""A scikit-learn pipeline or a plain function as the classifier."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from interrolang.errors import SetupError, first_line
from interrolang.models.classifier import Batch, Classifier, Floats, shifted
from interrolang.words import Texts, as_inputs

_BATCH_SIZE = 256


class FunctionClassifier(Classifier):
    """Calls `function` with a list of strings, or of tuples for pairs."""

    def __init__(
        self, function: Callable[[list[Any]], Any], name: str, kind: str, classes: Sequence[str], example: Texts
    ) -> None:
        self._function = function
        self._kind = kind
        first = self._call([example])
        self._keys = list(first[0]) if isinstance(first, list) and first and isinstance(first[0], dict) else []
        self._width = self._as_probabilities(first, 1).shape[1]
        names = classes or self._keys or [f"LABEL_{index}" for index in range(self._width)]
        super().__init__(name, [str(name) for name in names])

    @property
    def facts(self) -> dict[str, str]:
        return {"architecture": self._kind}

    def _run(self, texts: Sequence[Texts], rough: bool) -> Iterator[Batch]:
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = texts[start : start + _BATCH_SIZE]
            with self._lock:
                output = self._call(batch)
            probabilities = self._as_probabilities(output, len(batch))
            if self._head_shift is not None:
                probabilities = shifted(probabilities, self.representations(batch), self._head_shift)
            yield range(start, start + len(batch)), probabilities

    def _call(self, texts: Sequence[Texts]) -> Any:
        try:
            return self._function(as_inputs(texts))
        except Exception as error:
            raise SetupError(
                f"The model failed on a list of texts, with {type(error).__name__}: {first_line(error)}"
            ) from error

    def _as_probabilities(self, output: Any, count: int) -> Floats:
        expected = "The model must return one row for each text, with a probability for each of two or more classes"
        try:
            rows = [[row[key] for key in self._keys] for row in output] if self._keys else output
            probabilities = np.asarray(rows, dtype=np.float64)
        except (TypeError, ValueError, KeyError, RuntimeError) as error:
            raise SetupError(f"{expected}: {first_line(error)}") from error
        if probabilities.ndim != 2 or len(probabilities) != count or probabilities.shape[1] < 2:
            raise SetupError(
                f"{expected}, but it returned the shape {probabilities.shape}. "
                "Regression and multi-label models are not supported."
            )
        if (probabilities < 0).any() or not np.allclose(probabilities.sum(axis=1), 1, atol=0.011):
            raise SetupError(
                f"{expected}, but its rows do not sum to 1. Apply softmax to logits. "
                "Multi-label models are not supported."
            )
        return probabilities


class LinearPipelineClassifier(FunctionClassifier):
    """A scikit-learn pipeline whose last step is linear."""

    has_representations = True

    def __init__(self, pipeline: Any, name: str, kind: str, classes: Sequence[str], example: Texts) -> None:
        super().__init__(pipeline.predict_proba, name, kind, classes, example)
        self._features = pipeline[:-1]

    def representations(self, texts: Sequence[Texts]) -> Any:
        with self._lock:
            return self._features.transform(as_inputs(texts))
