"""How the model's last layer would move, had it been trained on other rows."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from interrolang.methods.softmax_regression import SoftmaxRegression, strong_penalty
from interrolang.models.classifier import Floats, head_logits, softmax

_PENALTY_STEP, _PENALTIES_TRIED = 2, 9
_ROWS_COMPARED = 1000


class Retrainer:
    """The layer is fitted twice, and only the difference is used, so that the refit's own quirks cancel out."""

    def __init__(self, features: Any, labels: Sequence[int], probabilities_of: Callable[[list[int]], Floats]) -> None:
        sample = random.Random(0).sample(range(len(labels)), min(len(labels), _ROWS_COMPARED))
        probabilities = probabilities_of(sample)
        self._features = features.astype(np.float64)
        self._one_hot = np.eye(probabilities.shape[1])
        self._wanted = self._one_hot[list(labels)]
        self._penalty, self._weights = self._most_like_the_model(sample, probabilities)

    def shift(self, without: Sequence[int], features: Any, labels: Sequence[int]) -> Floats:
        """The change in the weights, without some of the rows and with further ones."""
        from scipy import sparse

        wanted = np.vstack([self._wanted, self._one_hot[list(labels)]])
        wanted[list(without)] = 0
        stack: Any = sparse.vstack if sparse.issparse(self._features) else np.vstack
        both = stack([self._features, features]) if labels else self._features
        return SoftmaxRegression(both, wanted, self._penalty).fit(self._weights) - self._weights

    def _most_like_the_model(self, rows: list[int], probabilities: Floats) -> tuple[float, Floats]:
        """Weakens the penalty for as long as that brings the refit's probabilities closer to the model's own."""
        best: list[tuple[float, float, Floats]] = []
        for penalty in strong_penalty(self._features) / float(_PENALTY_STEP) ** np.arange(_PENALTIES_TRIED):
            weights = SoftmaxRegression(self._features, self._wanted, penalty).fit(best[-1][2] if best else None)
            fitted = np.maximum(softmax(head_logits(self._features[rows], weights)), 1e-300)
            distance = -float((probabilities * np.log(fitted)).sum())
            if best and distance >= best[-1][0]:
                break
            best = [(distance, float(penalty), weights)]
        return best[-1][1:]
