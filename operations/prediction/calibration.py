from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Plot, Series, Table, Text
from interrolang.methods.intervals import Interval, wilson
from interrolang.operation import Context, Operation, Suggestion, suggestion
from interrolang.phrasing import counted, percent
from interrolang.query import filters as f

from ..wording import sentences, with_interval
from .outcomes import Outcomes, unlabelled_note

_BINS = 10
_NOTABLE_GAP, _FALSE_ALARMS = 0.03, 0.05


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    count: int
    confidence: float
    accuracy: float
    interval: Interval

    def is_off(self, tries: int) -> bool:
        """By more than chance would explain in one of so many bands."""
        from scipy.stats import binomtest

        p_value = binomtest(round(self.accuracy * self.count), self.count, min(self.confidence, 1)).pvalue
        return bool(p_value * tries < _FALSE_ALARMS) and abs(self.confidence - self.accuracy) >= _NOTABLE_GAP


@dataclass(frozen=True)
class Calibrated:
    count: int
    confidence: float
    accuracy: float
    ece: float
    brier: float
    bins: list[Bin]


class Calibration(Operation[Calibrated]):
    name = "calibration"
    group = "Prediction"
    purpose = "check whether the confidence is honest"
    examples = ["Is the model well calibrated?"]
    needs_gold = True
    reads_every_row_with = ("model",)

    def run(self, context: Context) -> Calibrated:
        outcomes = Outcomes.of(context)
        confidence, is_right = outcomes.probabilities.max(axis=1), ~outcomes.is_wrong
        edges = np.linspace(0, 1, _BINS + 1)
        places = np.searchsorted(edges[1:-1], confidence)

        def bin_of(low: float, high: float, inside: np.typing.NDArray[np.bool_]) -> Bin:
            count, right = int(inside.sum()), int(is_right[inside].sum())
            return Bin(low, high, count, float(confidence[inside].mean()), right / count, wilson(right, count))

        bins = [bin_of(at / _BINS, (at + 1) / _BINS, places == at) for at in np.unique(places).tolist()]
        ece = sum(bin.count * abs(bin.confidence - bin.accuracy) for bin in bins) / len(places)
        misses = outcomes.probabilities - np.eye(len(outcomes.classes))[outcomes.gold]
        # As in scikit-learn, two classes count as one probability.
        brier = float((misses**2).sum(axis=1).mean()) / (2 if len(outcomes.classes) == 2 else 1)
        return Calibrated(len(places), float(confidence.mean()), float(is_right.mean()), ece, brier, bins)

    def describe(self, result: Calibrated, context: Context) -> Iterator[Block]:
        leaves = f.leaves(context.filter)
        is_skewed = any(isinstance(leaf, f.Outcome) or getattr(leaf, "source", "") == "label" for leaf in leaves)
        skewed = (
            "These texts were chosen by their gold label or outcome, so they cannot tell whether the confidence is"
            f" honest. On them it is {percent(result.confidence)} on average."
        )
        yield Text(skewed if is_skewed else sentences(*_verdict(result)))
        bins = result.bins
        points = [(bin.confidence, bin.accuracy) for bin in bins]
        series = Series("the model", points, joined=True, intervals=[bin.interval for bin in bins])
        yield Plot(
            "Reliability: honest confidence lies on the dashed line",
            [series],
            ("Confidence", "Accuracy"),
            diagonal=True,
        )
        yield Table(
            ["Confidence", "Texts", "Mean confidence", "Accuracy (95% interval)"],
            [
                (
                    f"{bin.low:.0%} to {bin.high:.0%}",
                    bin.count,
                    percent(bin.confidence),
                    with_interval(bin.accuracy, bin.interval),
                )
                for bin in bins
            ],
        )
        yield Text(
            f"The expected calibration error, the mean gap over these bands, is {100 * result.ece:.1f} points. The"
            f" Brier score is {result.brier:.3f}. Lower is better for both.",
            aside=True,
        )
        yield from unlabelled_note(result.count, context)

    def suggest(self, result: Calibrated, context: Context) -> Iterator[Suggestion]:
        if result.accuracy < 1:
            surest = f.And((f.Outcome(False), f.Extreme("highest", 5, "confidence")))
            yield suggestion("Where is it sure and wrong?", context.narrowed(surest), "predict")


def _verdict(result: Calibrated) -> Iterator[str]:
    whole = Bin(
        0, 1, result.count, result.confidence, result.accuracy, wilson(result.accuracy * result.count, result.count)
    )
    figures = (
        f"on average it is {percent(result.confidence)} sure, and it is right on {percent(result.accuracy)} of"
        f" {counted(result.count, 'text')}"
    )
    off = [bin for bin in result.bins if bin.is_off(2 * len(result.bins))]
    if whole.is_off(2):
        yield f"The model is {'overconfident' if result.confidence > result.accuracy else 'underconfident'}: {figures}."
    elif off:
        yield f"The confidence is right only on the whole: {figures}."
    else:
        yield f"I found no clear gap between the model's confidence and its accuracy: {figures}."
    if off:
        worst = max(off, key=lambda bin: bin.count * abs(bin.confidence - bin.accuracy))
        yield f"Where it is {worst.low:.0%} to {worst.high:.0%} sure, {percent(worst.accuracy)} are right."
