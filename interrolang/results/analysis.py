"""The figures of a simulatability study."""

from dataclasses import dataclass

import pandas as pd

from interrolang.results.bootstrap import Bootstrap, Estimate


@dataclass(frozen=True)
class Gain:
    participants: int
    pre: Estimate
    post: Estimate

    @property
    def gain(self) -> Estimate:
        return self.post - self.pre


@dataclass(frozen=True)
class ExplanationFigures:
    trials: int
    accuracy: Estimate
    accuracy_where_helpful: Estimate
    share_helpful: Estimate
    mean_turns: float
    share_leaking: float
    gain_where_leaking: Estimate
    gain_elsewhere: Estimate

    @property
    def leakage_adjusted(self) -> Estimate:
        """As by Hase et al. (2020)."""
        return self.gain_where_leaking.halfway_to(self.gain_elsewhere)


def gains(trials: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, Gain]:
    return {
        str(condition): Gain(
            own.participant.nunique(), *(bootstrap.mean(own[own.phase == phase]) for phase in ("pre", "post"))
        )
        for condition, own in trials.fillna({"condition": "all"}).groupby("condition")
    }


def unexplained_accuracy(trials: pd.DataFrame) -> "pd.Series[float]":
    """By item, where participants had no explanation to ask for. Choosing not to ask would not be a fair baseline."""
    return trials[trials.explainable.eq(False)].groupby("item").correct.mean()


def by_explanation(shown: pd.DataFrame, trials: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, ExplanationFigures]:
    """A gain is over the accuracy on the text alone."""
    gold_is_right = (trials.gold == trials.model_label).astype(float).groupby(trials.item).mean()
    baseline = unexplained_accuracy(trials).combine_first(gold_is_right)
    shown = shown.assign(gain=shown.correct.astype(float) - shown.item.map(baseline).astype(float))
    figures = {}
    for name, own in shown.groupby("operation"):
        figures[str(name)] = ExplanationFigures(
            len(own),
            bootstrap.mean(own),
            bootstrap.mean(own[own.helpful.eq(True)]),
            bootstrap.mean(own[own.helpful.notna()], "helpful"),
            float(own.turns.mean()),
            float(own.leaks.mean()),
            *(bootstrap.mean(own[own.leaks.eq(leaks)], "gain") for leaks in (True, False)),
        )
    return figures


def positive_ratings(ratings: pd.DataFrame) -> pd.DataFrame:
    """The `mean` and `size` by operation and aspect. A turn with two operations counts for both."""
    by_operation = ratings.assign(operation=ratings.operations.replace("", "none").str.split())
    return by_operation.explode("operation").groupby(["operation", "aspect"]).positive.agg(["mean", "size"])
