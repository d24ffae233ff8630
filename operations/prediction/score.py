from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Reveals, Table, Text
from interrolang.methods.metrics import Average, Integers, Metric, averaged_score, class_scores, positive_class
from interrolang.models.classifier import Floats
from interrolang.operation import ClassName, Context, Operation, Suggestion, suggestion
from interrolang.phrasing import capitalised, counted, percent, shorten

from ..wording import MOST_BARS, sentences
from .outcomes import Outcomes, unlabelled_note

_OVERVIEW: tuple[Metric, ...] = ("accuracy", "precision", "recall", "f1")
_TITLES = {
    "f1": "F1",
    "roc": "area under the ROC curve",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}
_MOST_GROUPS = 20
Metrics = dict[Metric, float | None]


@dataclass(frozen=True)
class GroupScores:
    count: int
    metrics: Metrics


@dataclass(frozen=True)
class Scores:
    metrics: Metrics
    class_: str | None
    """The class that the metrics other than accuracy are for; None where they are averaged."""
    average: Average | None
    count: int
    correct: int
    baseline: float
    """The accuracy of always naming the commonest gold label."""
    classes: dict[str, GroupScores]
    groups: dict[str, GroupScores]


class Score(Operation[Scores]):
    name = "score"
    group = "Prediction"
    purpose = "score the model"
    examples = ["How accurate is the model?"]
    needs_gold = True

    average: Average | None = None
    by: str | None = None
    class_: ClassName = None
    metric: Metric | None = None

    def run(self, context: Context) -> Scores:
        outcomes = Outcomes.of(context)
        gold, probabilities, classes = outcomes.gold, outcomes.probabilities, outcomes.classes
        target = self.class_ or (positive_class(classes) if len(classes) == 2 and not self.average else None)
        index = classes.index(target) if target else None
        support = np.bincount(gold, minlength=len(classes)).tolist()
        by_class = {name: class_scores(name, gold, probabilities) for name in self._names}
        return Scores(
            metrics=self._metrics(gold, probabilities, index),
            class_=target,
            average=None if target else self.average or "macro",
            count=len(gold),
            correct=int((probabilities.argmax(axis=1) == gold).sum()),
            baseline=max(support) / len(gold),
            classes={
                name: GroupScores(support[at], {metric: scores[at] for metric, scores in by_class.items()})
                for at, name in enumerate(classes)
            },
            groups={
                value: GroupScores(len(members), self._metrics(gold[members], probabilities[members], index))
                for value, members in self._groups(outcomes, context).items()
            },
        )

    @property
    def _names(self) -> Sequence[Metric]:
        return [self.metric] if self.metric else _OVERVIEW

    def _metrics(self, gold: Integers, probabilities: Floats, target: int | None) -> Metrics:
        # Asked for by name with a class, accuracy is that on the class's texts.
        overall = target is None or not (self.class_ and self.metric)
        return {
            name: (
                averaged_score(name, self.average or "macro", gold, probabilities)
                if target is None or (name == "accuracy" and overall)
                else class_scores(name, gold, probabilities)[target]
            )
            for name in self._names
        }

    def _groups(self, outcomes: Outcomes, context: Context) -> dict[str, list[int]]:
        groups = defaultdict(list)
        # Scores by class are given in any case.
        by_class = str(self.by).lower() in ("label", "class") and self.by not in context.workspace.data.other_columns
        if self.by is not None and not by_class:
            column = context.workspace.find_column(self.by)
            for position, row in enumerate(outcomes.rows):
                groups[row.others.get(column, "").strip() or "(empty)"].append(position)
        return dict(sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0])))

    def describe(self, result: Scores, context: Context) -> Iterator[Block]:
        yield Text(sentences(self._headline(result), self._extremes(result)))
        if result.groups:
            yield from _table(str(self.by), result.groups, self._names, _MOST_GROUPS, "largest groups")
        else:
            names = [name for name in self._names if name != "accuracy"] or self._names
            weakest = sorted(
                result.classes.items(), key=lambda pair: (not pair[1].count, pair[1].metrics[names[-1]] or 0)
            )
            yield from _table(
                "class",
                dict(weakest) if len(weakest) > MOST_BARS else result.classes,
                names,
                MOST_BARS,
                "weakest classes",
            )
        if result.groups and self.metric != "accuracy":
            yield Text(f"Except for accuracy, the scores are {_basis(result)}.", aside=True, reveals=Reveals.NOTHING)
        yield from unlabelled_note(result.count, context)

    def _headline(self, result: Scores) -> str:
        asks_for_accuracy = self.metric == "accuracy" or not (self.metric or self.average)
        if asks_for_accuracy and not self.class_:
            right = f"The model gets {result.correct:,} of {counted(result.count, 'text')} right"
            guessing = f"Always guessing the commonest label would get {percent(result.baseline)}."
            accuracy = percent(result.correct / result.count)
            return sentences(f"{right}: an accuracy of {accuracy}.", guessing if result.baseline < 1 else "")
        asked = {name: value for name, value in result.metrics.items() if self.metric or name != "accuracy"}
        values = ", ".join(f"{_TITLES.get(name, name)} is {_shown(name, value)}" for name, value in asked.items())
        why = (
            "A score is undefined when the selection has no texts of the kind it needs."
            if None in asked.values()
            else ""
        )
        unused = "An average does not apply to one class." if self.class_ and self.average else ""
        return sentences(f"On {counted(result.count, 'text')}, {_basis(result)}, {values}.", why, unused)

    def _extremes(self, result: Scores) -> str:
        metric = self._names[0]
        values = {name: value for name, group in result.groups.items() if (value := group.metrics[metric]) is not None}
        if len(set(values.values())) < 2:
            return ""
        low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
        return (
            f"By {self.by}, {_TITLES.get(metric, metric)} runs from {_shown(metric, values[low])} ({shorten(low, 40)})"
            f" to {_shown(metric, values[high])} ({shorten(high, 40)})."
        )

    def suggest(self, result: Scores, context: Context) -> Iterator[Suggestion]:
        if result.correct < result.count:
            yield suggestion("What does it get wrong?", context.same_texts, "mistakes")
            yield suggestion("Which classes does it confuse?", context.same_texts, "confusion")


def _basis(result: Scores) -> str:
    return f"for the class {result.class_}" if result.class_ else f"as a {result.average} average over the classes"


def _shown(metric: Metric, value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}" if metric == "roc" else percent(value)


def _table(
    title: str, groups: dict[str, GroupScores], names: Sequence[Metric], most: int, kept: str
) -> Iterator[Block]:
    header = [capitalised(title), "Texts", *(capitalised(_TITLES.get(name, name)) for name in names)]
    rows = [
        [shorten(value, 40), f"{group.count:,}", *(_shown(name, group.metrics[name]) for name in names)]
        for value, group in groups.items()
    ]
    yield Table(header, rows[:most])
    if len(rows) > most:
        yield Text(f"These are the {most} {kept} of {len(rows):,}.", aside=True, reveals=Reveals.NOTHING)
