"""Influence functions (Koh and Liang 2017) on a last layer that is fitted again to the training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interrolang.methods.softmax_regression import SoftmaxRegression, strong_penalty, to_weights
from interrolang.models.classifier import Floats, head_logits, softmax


class RefittedHead:
    def __init__(self, features: Any, labels: Sequence[int], classes: int) -> None:
        # A weaker penalty lets the layer learn its oddest rows by heart, and they would then explain everything.
        self._penalty = strong_penalty(features)
        self._whole = SoftmaxRegression(features, np.eye(classes)[list(labels)], self._penalty)
        self._weights = self._whole.fit()

    def probabilities(self, vector: Any, without: Sequence[int] = ()) -> Floats:
        """For one row of representations, after fitting again without some training rows."""
        wanted = self._whole.wanted.copy()
        wanted[list(without)] = 0
        smaller = SoftmaxRegression(self._whole.features, wanted, self._penalty)
        return softmax(head_logits(vector, smaller.fit(self._weights) if without else self._weights)).ravel()

    def influences(self, vector: Any, target: int) -> Floats:
        """By training row: how far the log odds of `target` would fall without it, to first order."""
        from scipy.sparse.linalg import LinearOperator, cg

        whole, size = self._whole, self._weights.size
        logits = head_logits(vector, self._weights)
        logits[0, target] = -np.inf
        slope = -softmax(logits)
        slope[0, target] = 1
        fitted = softmax(head_logits(whole.features, self._weights))
        hessian = LinearOperator((size, size), lambda step: whole.curvature(fitted, step))
        direction, _ = cg(hessian, to_weights(vector, slope).ravel(), rtol=1e-4)
        return np.asarray(
            ((whole.wanted - fitted) * head_logits(whole.features, direction.reshape(whole.shape))).sum(1)
        )
