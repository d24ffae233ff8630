"""Linear probes, with the control task of Hewitt and Liang (2019)."""

import random
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interrolang.models.hidden_states import States

Labels = NDArray[np.str_]
Split = tuple[NDArray[np.bool_], NDArray[np.bool_]]
_FOLDS = 4


def control_labels(word_types: Sequence[str], labels: Labels) -> Labels:
    """Each word type gets a label at random, as common as the real ones. A probe can only learn them by heart."""
    chance = random.Random(0)
    drawn = {word: chance.choice(labels) for word in dict.fromkeys(word_types)}
    return np.array([drawn[word] for word in word_types])


def folds(groups: Iterable[object], every: bool) -> list[Split]:
    """The rows to learn from and to test on, with no group on both sides. Much data needs only the first fold."""
    groups = list(groups)
    distinct = list(dict.fromkeys(groups))
    fold_of = {group: at % _FOLDS for at, group in enumerate(random.Random(0).sample(distinct, len(distinct)))}
    own = np.array([fold_of[group] for group in groups])
    return [(own != fold, own == fold) for fold in range(_FOLDS if every else 1)]


def probe_accuracies(states: States, tasks: Sequence[Labels], splits: Sequence[Split]) -> list[float]:
    """Of logistic regression for each task, on the rows that it did not learn from."""
    hits = np.zeros(len(tasks))
    for learned, tested in splits:
        features = whitened(states, learned)
        hits += [
            (_predicted(features[learned], task[learned], features[tested]) == task[tested]).sum() for task in tasks
        ]
    return list(map(float, hits / sum(tested.sum() for _, tested in splits)))


def whitened(states: States, learned: NDArray[np.bool_]) -> NDArray[np.float32]:
    """A linear map after which fitting takes few steps. Directions with little variance are damped."""
    centred = states.astype(np.float32)
    centred -= centred[learned].mean(axis=0)
    sample = centred[learned]
    if len(sample) < sample.shape[1]:
        _, sizes, directions = np.linalg.svd(sample, full_matrices=False)
        variances = sizes**2 / len(sample)
    else:
        variances, columns = np.linalg.eigh(sample.T @ sample / len(sample))
        directions = columns.T
    scales = np.sqrt(np.maximum(variances, 0) + max(variances.mean(), 1e-12))
    return np.asarray(centred @ (directions.T / scales), np.float32)


def _predicted(features: States, labels: Labels, others: States) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    if len(set(labels)) < 2:
        return labels[0]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return LogisticRegression(C=0.1, max_iter=30, tol=3e-4).fit(features, labels).predict(others)
