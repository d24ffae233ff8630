"""95% intervals for scores."""

import numpy as np
from numpy.typing import NDArray

from interrolang.methods.metrics import (
    RANKING_METRICS,
    Average,
    Integers,
    Metric,
    averaged_from_matrix,
    confusion_matrix,
    metric_counts,
    ranking_score,
)
from interrolang.models.classifier import Floats

Interval = tuple[float, float]
_Z = 1.959964
_DRAWS = 500


def wilson(successes: float, trials: float) -> Interval:
    middle = successes + _Z**2 / 2
    spread = _Z * (successes * (trials - successes) / trials + _Z**2 / 4) ** 0.5
    return max(0.0, float((middle - spread) / (trials + _Z**2))), min(1.0, float((middle + spread) / (trials + _Z**2)))


def class_intervals(metric: Metric, gold: Integers, probabilities: Floats) -> list[Interval | None]:
    classes = range(probabilities.shape[1])
    if metric in RANKING_METRICS:
        return [_ranking_interval(metric, gold == index, probabilities[:, index]) for index in classes]
    good, all = metric_counts(metric, confusion_matrix(gold, probabilities))
    if metric != "f1":
        return [wilson(good[index], all[index]) if all[index] else None for index in classes]
    # F1 rises with the share of hits among hits and errors, which is a proportion.
    shares = [wilson(good[index] / 2, all[index] - good[index] / 2) if all[index] else None for index in classes]
    return [ends and (2 * ends[0] / (1 + ends[0]), 2 * ends[1] / (1 + ends[1])) for ends in shares]


def averaged_interval(metric: Metric, average: Average, gold: Integers, probabilities: Floats) -> Interval | None:
    matrix = confusion_matrix(gold, probabilities)
    if metric in RANKING_METRICS:
        return None
    if metric == "accuracy" or (average == "micro" and metric not in ("specificity", "npv")):
        return wilson(np.trace(matrix), len(gold))
    draws = np.random.default_rng(0).multinomial(len(gold), matrix.ravel() / len(gold), _DRAWS)
    scores = [averaged_from_matrix(metric, average, draw.reshape(matrix.shape)) for draw in draws]
    defined = [score for score in scores if score is not None]
    # Resamples that all agree say nothing about the uncertainty.
    if len(set(defined)) < 2:
        return None
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(low), float(high)


def _ranking_interval(metric: Metric, is_class: NDArray[np.bool_], scores: Floats) -> Interval | None:
    """For the ROC curve by DeLong et al. (1988). Average precision is taken as a proportion of the class's texts."""
    from scipy.stats import rankdata

    area, sizes = ranking_score(metric, is_class, scores), (is_class.sum(), (~is_class).sum())
    if area is None or min(sizes) < 2:
        return None
    if metric != "roc":
        return wilson(area * sizes[0], sizes[0])
    ranks = rankdata(scores)
    variance = sum(
        np.var((ranks[side] - rankdata(scores[side])) / (len(scores) - size), ddof=1) / size
        for side, size in zip((is_class, ~is_class), sizes, strict=True)
    )
    spread = _Z * float(variance) ** 0.5
    return (max(0.0, area - spread), min(1.0, area + spread)) if spread else None
