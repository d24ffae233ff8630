"""Representational similarity analysis: do two views agree on which texts are alike?"""

from collections.abc import Sequence

import numpy as np

from interrolang.models.classifier import Floats
from interrolang.models.hidden_states import States
from interrolang.words import Texts, plain_words, searchable_words


def cosines(vectors: States) -> Floats:
    """Between all rows, after their mean is taken off: in a transformer, all states point much the same way."""
    centred = vectors - vectors.mean(axis=0, dtype=float)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
    return np.asarray(unit @ unit.T)


def word_overlaps(texts: Sequence[Texts]) -> Floats:
    """Jaccard's index."""
    words = [searchable_words(plain_words(text), parts=False) for text in texts]
    return np.array([[len(first & second) / max(1, len(first | second)) for second in words] for first in words])


def agreements(first: Sequence[Floats], second: Sequence[Floats]) -> Floats:
    """Pearson's correlation over all pairs of texts, between each of these similarity matrices and each of those."""
    pairs = np.triu_indices(len(first[0]), 1)

    def standardised(matrices: Sequence[Floats]) -> Floats:
        rows = np.array([matrix[pairs] - matrix[pairs].mean() for matrix in matrices])
        return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))

    return standardised(first) @ standardised(second).T


def shuffled(matrices: Sequence[Floats]) -> list[Floats]:
    """The control: the same similarities, between the wrong texts."""
    order = np.random.default_rng(0).permutation(len(matrices[0]))
    return [matrix[np.ix_(order, order)] for matrix in matrices]
