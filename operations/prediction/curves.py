"""The ROC and precision-recall curves behind a score."""

from collections.abc import Sequence

import numpy as np

from interrolang.blocks import Plot, Series
from interrolang.methods.metrics import Metric

from .outcomes import Outcomes

_MOST_POINTS = 300


def curves(metric: Metric, outcomes: Outcomes, classes: Sequence[str]) -> Plot:
    """Of each class against the rest."""
    from sklearn.metrics import precision_recall_curve, roc_curve

    series = []
    for name in classes:
        index = outcomes.classes.index(name)
        against_the_rest = outcomes.gold == index, outcomes.probabilities[:, index]
        if metric == "roc":
            x, y, _ = roc_curve(*against_the_rest)
        else:
            y, x, _ = precision_recall_curve(*against_the_rest)
        drawn = np.unique(np.linspace(0, len(x) - 1, _MOST_POINTS).round().astype(int))
        series.append(Series(name, list(zip(x[drawn].tolist(), y[drawn].tolist(), strict=True)), joined=True))
    if metric == "roc":
        return Plot(
            "ROC curve: guessing gives the dashed line", series, ("False positive rate", "True positive rate"), True
        )
    return Plot("Precision-recall curve", series, ("Recall", "Precision"))
