"""Influence functions (Koh and Liang 2017) on a last layer that is fitted again to the training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interrolang.models.classifier import Floats
from interrolang.progress import report

_BIAS_PENALTY = 1e-3


class RefittedHead:
    """Softmax regression on the model's own representations. The last row of a weight matrix is the bias."""

    def __init__(self, features: Any, labels: Sequence[int], classes: int) -> None:
        from sklearn.utils.extmath import row_norms

        self._features = features.astype(np.float64)
        self._wanted = np.eye(classes)[list(labels)]
        self._shape = (features.shape[1] + 1, classes)
        # A weaker penalty lets the layer learn its oddest rows by heart, and they would then explain everything.
        penalty = max(float(row_norms(self._features, squared=True).mean()), _BIAS_PENALTY)
        self._penalty = np.array([*[penalty] * features.shape[1], _BIAS_PENALTY])[:, None]
        self._weights = self._fit(np.ones(len(labels)), np.zeros(self._shape))

    def probabilities(self, vector: Any, without: Sequence[int] = ()) -> Floats:
        """For one row of representations, after fitting again without some training rows."""
        counted = np.ones(len(self._wanted))
        counted[list(without)] = 0
        return _softmax(_logits(vector, self._fit(counted, self._weights) if without else self._weights)).ravel()

    def influences(self, vector: Any, target: int) -> Floats:
        """By training row: how far the log odds of `target` would fall without it, to first order."""
        from scipy.sparse.linalg import LinearOperator, cg

        logits = _logits(vector, self._weights)
        logits[0, target] = -np.inf
        slope = -_softmax(logits)
        slope[0, target] = 1
        fitted = _softmax(_logits(self._features, self._weights))
        size = self._weights.size
        hessian = LinearOperator((size, size), lambda step: self._curvature(fitted, np.ones(len(fitted)), step))
        direction, _ = cg(hessian, _to_weights(vector, slope).ravel(), rtol=1e-4)
        return np.asarray(((self._wanted - fitted) * _logits(self._features, direction.reshape(self._shape))).sum(1))

    def _fit(self, counted: Floats, start: Floats) -> Floats:
        from scipy.optimize import minimize

        latest: dict[bytes, Floats] = {}

        def fitted(flat: Floats) -> Floats:
            if flat.tobytes() not in latest:
                latest.clear()
                latest[flat.tobytes()] = _softmax(_logits(self._features, flat.reshape(self._shape)))
            return latest[flat.tobytes()]

        def loss(flat: Floats) -> tuple[float, Floats]:
            weights, probabilities = flat.reshape(self._shape), fitted(flat)
            of_gold = np.maximum((probabilities * self._wanted).sum(axis=1), 1e-300)
            value = -counted @ np.log(of_gold) + (self._penalty * weights**2).sum() / 2
            slope = _to_weights(self._features, counted[:, None] * (probabilities - self._wanted))
            return float(value), (slope + self._penalty * weights).ravel()

        def curvature(flat: Floats, step: Floats) -> Floats:
            return self._curvature(fitted(flat), counted, step)

        best = minimize(loss, start.ravel(), jac=True, hessp=curvature, method="trust-ncg", options={"gtol": 1e-3})
        return np.asarray(best.x).reshape(self._shape)

    def _curvature(self, fitted: Floats, counted: Floats, flat_step: Floats) -> Floats:
        """The Hessian of the loss, times a step."""
        report("Fitting the model's last layer again")
        step = flat_step.reshape(self._shape)
        moved = fitted * _logits(self._features, step)
        moved -= fitted * moved.sum(axis=1, keepdims=True)
        return np.ravel(_to_weights(self._features, counted[:, None] * moved) + self._penalty * step)


def _logits(features: Any, weights: Floats) -> Floats:
    return np.asarray(features @ weights[:-1] + weights[-1])


def _to_weights(features: Any, by_logit: Floats) -> Floats:
    return np.vstack([(by_logit.T @ features).T, by_logit.sum(axis=0)])


def _softmax(logits: Floats) -> Floats:
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))
