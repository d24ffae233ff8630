from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Reveals, Sheet, Table, Text
from interrolang.methods.intervals import Interval, averaged_interval, class_intervals
from interrolang.methods.metrics import (
    RANKING_METRICS,
    Average,
    Integers,
    Metric,
    averaged_score,
    class_scores,
    positive_class,
)
from interrolang.models.classifier import Floats
from interrolang.operation import ClassName, Context, Operation, Suggestion, suggestion
from interrolang.phrasing import capitalised, counted, percent, shorten
from interrolang.progress import each_of

from ..wording import MOST_BARS, sentences, with_interval
from .curves import curves
from .outcomes import Outcomes, unlabelled_note

_OVERVIEW: tuple[Metric, ...] = ("accuracy", "precision", "recall", "f1")
_TITLES = {
    "f1": "F1",
    "roc": "area under the ROC curve",
    "average_precision": "average precision",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}
_MOST_GROUPS = 15
_MOST_CURVES = 5
Metrics = dict[Metric, float | None]
Intervals = dict[Metric, Interval | None]


@dataclass(frozen=True)
class GroupScores:
    count: int
    metrics: Metrics
    intervals: Intervals

    def shown(self, name: Metric) -> str:
        value, interval = self.metrics[name], self.intervals[name]
        if value is None or name not in RANKING_METRICS:
            return "undefined" if value is None else with_interval(value, interval)
        return f"{value:.3f}" + (f" ({interval[0]:.2f}–{interval[1]:.2f})" if interval else "")


@dataclass(frozen=True)
class Scores(GroupScores):
    class_: str | None
    """The class that the metrics other than accuracy are for; None where they are averaged."""
    average: Average | None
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
    reads_every_row_with = ("model",)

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
        ends = {name: class_intervals(name, gold, probabilities) for name in self._names}
        groups = list(self._groups(outcomes, context).items())
        return Scores(
            **vars(self._scores(gold, probabilities, index)),
            class_=target,
            average=None if target else self.average or "macro",
            correct=int((probabilities.argmax(axis=1) == gold).sum()),
            baseline=max(support) / len(gold),
            classes={
                name: GroupScores(support[at], {m: by_class[m][at] for m in by_class}, {m: ends[m][at] for m in ends})
                for at, name in enumerate(classes)
            },
            groups={
                value: self._scores(gold[members], probabilities[members], index, at < _MOST_GROUPS)
                for at, (value, members) in enumerate(each_of(groups, "Scoring the groups"))
            },
        )

    @property
    def _names(self) -> Sequence[Metric]:
        return [self.metric] if self.metric else _OVERVIEW

    def _scores(self, gold: Integers, probabilities: Floats, target: int | None, is_shown: bool = True) -> GroupScores:
        """Averages get their costly intervals only where they are shown."""
        scores, average = GroupScores(len(gold), {}, {}), self.average or "macro"
        for name in self._names:
            # Asked for by name with a class, accuracy is that on the class's texts.
            if target is None or (name == "accuracy" and not (self.class_ and self.metric)):
                scores.metrics[name] = averaged_score(name, average, gold, probabilities)
                is_worth_it = is_shown or name == "accuracy"
                scores.intervals[name] = averaged_interval(name, average, gold, probabilities) if is_worth_it else None
            else:
                scores.metrics[name] = class_scores(name, gold, probabilities)[target]
                scores.intervals[name] = class_intervals(name, gold, probabilities)[target]
        return scores

    def _groups(self, outcomes: Outcomes, context: Context) -> dict[str, list[int]]:
        groups, spelled = defaultdict(list), dict[str, str]()
        # Scores by class are given in any case.
        by_class = str(self.by).lower() in ("label", "class") and self.by not in context.workspace.data.other_columns
        if self.by is not None and not by_class:
            column = context.workspace.find_column(self.by)
            for position, row in enumerate(outcomes.rows):
                value = row.others.get(column, "").strip() or "(empty)"
                groups[spelled.setdefault(value.casefold(), value)].append(position)
        return dict(sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0])))

    def describe(self, result: Scores, context: Context) -> Iterator[Block]:
        yield Text(sentences(self._headline(result), self._extremes(result)))
        if self.metric in RANKING_METRICS:
            defined = [name for name, own in result.classes.items() if own.metrics[self.metric] is not None]
            weakest_first = sorted(defined, key=lambda name: result.classes[name].metrics[self._names[0]] or 0)
            if drawn := [name for name in weakest_first if result.class_ in (None, name)][:_MOST_CURVES]:
                yield curves(self.metric, Outcomes.of(context), drawn)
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
        basis = f"Except for accuracy, the scores are {_basis(result)}." * (
            bool(result.groups) and self.metric != "accuracy"
        )
        yield Text(
            sentences("Brackets hold 95% intervals.", basis, self._undefined(result)),
            aside=True,
            reveals=Reveals.NOTHING,
        )
        yield from unlabelled_note(result.count, context)

    def _headline(self, result: Scores) -> str:
        asks_for_accuracy = self.metric == "accuracy" or not (self.metric or self.average)
        if asks_for_accuracy and not self.class_:
            right = f"The model gets {result.correct:,} of {counted(result.count, 'text')} right"
            guessing = f"Always guessing the commonest label would get {percent(result.baseline)}."
            accuracy = result.shown("accuracy")
            return sentences(f"{right}: an accuracy of {accuracy}.", guessing if result.baseline < 1 else "")
        asked = {name: value for name, value in result.metrics.items() if self.metric or name != "accuracy"}
        values = ", ".join(f"{_TITLES.get(name, name)} is {result.shown(name)}" for name in asked)
        unused = "An average does not apply to one class." if self.class_ and self.average else ""
        return sentences(f"On {counted(result.count, 'text')}, {_basis(result)}, {values}.", unused)

    def _undefined(self, result: Scores) -> str:
        tabled = [own for own in (result.groups or result.classes).values() if own.count]
        if not any(None in own.metrics.values() for own in (result, *tabled)):
            return ""
        in_average = " An average counts it as 0." * (not result.class_ and self.metric not in RANKING_METRICS)
        return f"A score is undefined when there are no texts of the kind it needs.{in_average}"

    def _extremes(self, result: Scores) -> str:
        metric = self._names[0]
        values = {name: value for name, group in result.groups.items() if (value := group.metrics[metric]) is not None}
        if len(set(values.values())) < 2:
            return ""
        low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
        return (
            f"By {self.by}, {_TITLES.get(metric, metric)} runs from {result.groups[low].shown(metric)} for"
            f" {shorten(low, 40)} to {result.groups[high].shown(metric)} for {shorten(high, 40)}."
        )

    def sheet(self, result: Scores, context: Context) -> Sheet:
        groups = [("all", result), *(result.groups or result.classes).items()]
        rows = [
            [value, own.count, *(x for m in self._names for x in (own.metrics[m], *(own.intervals[m] or (None, None))))]
            for value, own in groups
        ]
        names = [f"{name}{end}" for name in self._names for end in ("", "_low", "_high")]
        return Sheet([self.by if self.by and result.groups else "class", "texts", *names], lambda: rows)

    def suggest(self, result: Scores, context: Context) -> Iterator[Suggestion]:
        if result.correct < result.count:
            yield suggestion("What does it get wrong?", context.same_texts, "mistakes")
            yield suggestion("Which classes does it confuse?", context.same_texts, "confusion")


def _basis(result: Scores) -> str:
    return f"for the class {result.class_}" if result.class_ else f"as a {result.average} average over the classes"


def _table(
    title: str, groups: dict[str, GroupScores], names: Sequence[Metric], most: int, kept: str
) -> Iterator[Block]:
    header = [capitalised(title), "Texts", *(capitalised(_TITLES.get(name, name)) for name in names)]
    rows = [
        [shorten(value, 40), f"{group.count:,}", *(group.shown(name) for name in names)]
        for value, group in groups.items()
    ]
    yield Table(header, rows[:most])
    if len(rows) > most:
        yield Text(f"These are the {most} {kept} of {len(rows):,}.", aside=True, reveals=Reveals.NOTHING)
