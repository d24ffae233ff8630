"""Scores of predictions against gold labels. A score that is undefined is None."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from interrolang.models.classifier import Floats
from interrolang.words import fold

Metric = Literal[
    "accuracy", "precision", "recall", "f1", "roc", "sensitivity", "specificity", "ppv", "npv", "average_precision"
]
RANKING_METRICS = ("roc", "average_precision")
Average = Literal["micro", "macro", "weighted"]
Integers = NDArray[np.int64]


def positive_class(classes: Sequence[str]) -> str:
    """Of two classes, the one that precision refers to: the second, unless their names say otherwise."""
    first, second = (fold(name) for name in classes)
    denies = second in (f"non {first}", f"not {first}", f"no {first}", "negative", "false", "no")
    return classes[0] if denies or first in ("positive", "true", "yes") else classes[1]


def confusion_matrix(gold: Integers, probabilities: Floats) -> Integers:
    """Rows are gold labels, columns predictions."""
    matrix = np.zeros((probabilities.shape[1],) * 2, dtype=np.int64)
    np.add.at(matrix, (gold, probabilities.argmax(axis=1)), 1)
    return matrix


def class_scores(metric: Metric, gold: Integers, probabilities: Floats) -> list[float | None]:
    """Each class against the rest."""
    classes = range(probabilities.shape[1])
    if metric in RANKING_METRICS:
        return [ranking_score(metric, gold == index, probabilities[:, index]) for index in classes]
    good, all = metric_counts(metric, confusion_matrix(gold, probabilities))
    return [float(good[index] / all[index]) if all[index] else None for index in classes]


def averaged_score(metric: Metric, average: Average, gold: Integers, probabilities: Floats) -> float | None:
    """As in scikit-learn: over the classes that occur, with an undefined precision or recall counted as 0."""
    matrix = confusion_matrix(gold, probabilities)
    if metric not in RANKING_METRICS:
        return averaged_from_matrix(metric, average, matrix)
    if average == "micro":
        return ranking_score(metric, np.eye(len(matrix), dtype=bool)[gold].ravel(), probabilities.ravel())
    scores = class_scores(metric, gold, probabilities)
    weights = [
        0 if score is None else size if average == "weighted" else 1
        for score, size in zip(scores, matrix.sum(axis=1), strict=True)
    ]
    return float(np.average([score or 0.0 for score in scores], weights=weights)) if any(weights) else None


def averaged_from_matrix(metric: Metric, average: Average, matrix: Integers) -> float | None:
    if metric == "accuracy":
        return float(np.trace(matrix) / matrix.sum())
    support = matrix.sum(axis=1)
    occurs = support + matrix.sum(axis=0) > 0
    good, all = metric_counts(metric, matrix)
    weights = all * occurs if average == "micro" else support if average == "weighted" else occurs
    return float(np.average(good / np.maximum(all, 1), weights=weights)) if (weights * all).any() else None


def metric_counts(metric: Metric, matrix: Integers) -> tuple[Integers, Integers]:
    """The metric's numerator and denominator, by class."""
    hits, gold, predicted = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    rejections = matrix.sum() - gold - predicted + hits
    match metric:
        case "precision" | "ppv":
            return hits, predicted
        case "f1":
            return 2 * hits, gold + predicted
        case "specificity":
            return rejections, matrix.sum() - gold
        case "npv":
            return rejections, matrix.sum() - predicted
    # The accuracy on one class's texts is its recall, or sensitivity.
    return hits, gold


def ranking_score(metric: Metric, is_class: NDArray[np.bool_], scores: Floats) -> float | None:
    from sklearn.metrics import average_precision_score, roc_auc_score

    if not is_class.any() or (metric == "roc" and is_class.all()):
        return None
    return float((roc_auc_score if metric == "roc" else average_precision_score)(is_class, scores))
