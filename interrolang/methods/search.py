"""The one edit search: a goal, proposals and a budget."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from interrolang.blocks import Change
from interrolang.methods.changes import apply_changes, touch
from interrolang.models.classifier import Classifier, Floats
from interrolang.words import Texts

_CARRIED = 8
_ROUNDS_ON_CARRIED = 6
_LEAST_GAIN = 0.02


@dataclass(frozen=True)
class Proposal:
    change: Change
    cost: float = 1.0
    """What a reader would hold against it. The cheapest edits that reach the goal win."""


@dataclass(frozen=True)
class Goal:
    """Leave the class `source`, for `target` or else for any other."""

    source: int
    target: int | None = None
    clear_margin: float = 0.0
    """The search goes on until the new class leads by these log odds, or its budget ends."""

    def margins(self, probabilities: Floats) -> Floats:
        logs = np.log(np.maximum(probabilities, 1e-12))
        own = self.source if self.target is None else self.target
        lead = logs[:, own] - np.delete(logs, own, axis=1).max(axis=1)
        return np.asarray(-lead if self.target is None else lead)


@dataclass(frozen=True)
class Edit:
    texts: Texts
    label: str
    probabilities: dict[str, float]
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class Findings:
    edits: list[Edit]
    nearest_miss: Edit | None
    tried: int


_Trial = tuple[Proposal, ...]


def check_edits(model: Classifier, texts: Texts, candidates: Sequence[Sequence[Change]]) -> list[Edit]:
    """Runs edits through the path that reported predictions take."""
    edited = [apply_changes(texts, changes) for changes in candidates]
    return [
        Edit(new, prediction.label, prediction.probabilities, tuple(sorted(changes, key=lambda c: (c.field, c.start))))
        for new, prediction, changes in zip(edited, model.predict(edited), candidates, strict=True)
    ]


class EditSearch:
    """Greedy: each round tries a group of proposals on top of the best edit so far."""

    def __init__(self, model: Classifier, texts: Texts, goal: Goal, budget: int, most_changes: int) -> None:
        self._model = model
        self._texts = texts
        self._goal = goal
        self._budget = budget
        self._most_changes = most_changes
        self._margins: dict[_Trial, float] = {(): float(goal.margins(model.probabilities([texts]))[0])}

    def run(self, groups: Iterable[Sequence[Proposal]], wanted: int) -> Findings:
        current: _Trial = ()
        carried: list[Proposal] = []
        reached: dict[_Trial, None] = {}
        for group in chain(groups, repeat([], _ROUNDS_ON_CARRIED)):
            fitting = [p for p in [*carried, *group] if not any(touch(p.change, made.change) for made in current)]
            trials = [(*current, proposal) for proposal in fitting[: max(0, self._budget - self._tried)]]
            self._try(trials)
            clear = sorted((t for t in trials if self._margins[t] > self._goal.clear_margin), key=self._cost)
            reached.update(dict.fromkeys(map(self._pruned, clear[: wanted + 1])))
            if len(reached) >= wanted or self._tried >= self._budget:
                break
            gaining = [t for t in trials if t not in clear and self._margins[t] > self._margins[current] + _LEAST_GAIN]
            gaining.sort(key=lambda t: (self._margins[current] - self._margins[t]) / t[-1].cost)
            if gaining and not clear and len(current) + 1 < self._most_changes:
                current = gaining[0]
            usable = (t[-1] for t in gaining if not any(touch(t[-1].change, made.change) for made in current))
            carried = list(usable)[:_CARRIED]
        return self._findings(list(reached), wanted)

    @property
    def _tried(self) -> int:
        return len(self._margins) - 1

    def _try(self, trials: Sequence[_Trial]) -> None:
        new = [trial for trial in dict.fromkeys(trials) if trial not in self._margins]
        edited = [apply_changes(self._texts, (proposal.change for proposal in trial)) for trial in new]
        self._margins.update(zip(new, self._goal.margins(self._model.try_out(edited)).tolist(), strict=True))

    def _pruned(self, trial: _Trial) -> _Trial:
        """Undoes the changes that the goal does not need."""
        needed = self._goal.clear_margin if self._margins[trial] > self._goal.clear_margin else 0
        for proposal in trial[:-1]:
            shorter = tuple(other for other in trial if other != proposal)
            self._try([shorter])
            if self._margins[shorter] > needed:
                trial = shorter
        return trial

    def _cost(self, trial: _Trial) -> float:
        return sum(proposal.cost for proposal in trial)

    def _findings(self, reached: list[_Trial], wanted: int) -> Findings:
        best = max(self._margins, key=self._margins.__getitem__)
        trials = sorted(reached, key=self._cost) or [self._pruned(best) if self._margins[best] > 0 else best]
        edits = check_edits(self._model, self._texts, [[p.change for p in trial] for trial in trials if trial])
        margins = self._goal.margins(self._model.probabilities([edit.texts for edit in edits]))
        found = {edit.texts: edit for edit, margin in zip(edits, margins, strict=True) if margin > 0}
        return Findings(list(found.values())[:wanted], edits[0] if edits and not found else None, self._tried)


def budget_for(word_count: int) -> int:
    """In model calls, so that results do not depend on the machine. Long texts cost more a call, and get fewer."""
    return max(250, min(600, 20_000 // max(word_count, 1)))
