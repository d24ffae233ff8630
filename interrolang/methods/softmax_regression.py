"""A linear last layer, fitted to representations. The last row of a weight matrix is the bias."""

from typing import Any

import numpy as np

from interrolang.models.classifier import Floats, head_logits, softmax
from interrolang.progress import report

_BIAS_PENALTY = 1e-3


def strong_penalty(features: Any) -> float:
    """Under which no one row moves its own logits by much."""
    from sklearn.utils.extmath import row_norms

    return max(float(row_norms(features, squared=True).mean()), _BIAS_PENALTY)


class SoftmaxRegression:
    """`wanted` has a row for each text, with a 1 at its label. A row of zeros leaves the text out."""

    def __init__(self, features: Any, wanted: Floats, penalty: float) -> None:
        self.features, self.wanted = features.astype(np.float64, copy=False), wanted
        self.shape = (features.shape[1] + 1, wanted.shape[1])
        self._counted = wanted.sum(axis=1, keepdims=True)
        self._penalty = np.array([*[penalty] * features.shape[1], _BIAS_PENALTY])[:, None]

    def fit(self, start: Floats | None = None) -> Floats:
        from scipy.optimize import minimize

        latest: dict[bytes, Floats] = {}

        def fitted(flat: Floats) -> Floats:
            if flat.tobytes() not in latest:
                latest.clear()
                latest[flat.tobytes()] = softmax(head_logits(self.features, flat.reshape(self.shape)))
            return latest[flat.tobytes()]

        def loss(flat: Floats) -> tuple[float, Floats]:
            weights, probabilities = flat.reshape(self.shape), fitted(flat)
            surprise = -(self.wanted * np.log(np.maximum(probabilities, 1e-300))).sum()
            slope = to_weights(self.features, self._counted * probabilities - self.wanted)
            return float(surprise + (self._penalty * weights**2).sum() / 2), (slope + self._penalty * weights).ravel()

        def curvature(flat: Floats, step: Floats) -> Floats:
            return self.curvature(fitted(flat), step)

        first = np.zeros(self.shape) if start is None else start
        best = minimize(loss, first.ravel(), jac=True, hessp=curvature, method="trust-ncg", options={"gtol": 1e-3})
        return np.asarray(best.x).reshape(self.shape)

    def curvature(self, fitted: Floats, flat_step: Floats) -> Floats:
        """The Hessian of the loss, times a step."""
        report("Fitting the model's last layer again")
        step = flat_step.reshape(self.shape)
        moved = fitted * head_logits(self.features, step)
        moved -= fitted * moved.sum(axis=1, keepdims=True)
        return np.ravel(to_weights(self.features, self._counted * moved) + self._penalty * step)


def to_weights(features: Any, by_logit: Floats) -> Floats:
    return np.vstack([(by_logit.T @ features).T, by_logit.sum(axis=0)])
