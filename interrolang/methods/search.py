"""The one edit search: a goal, proposals and a budget."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, fsum

import numpy as np

from interrolang.blocks import Change
from interrolang.methods.changes import apply_changes
from interrolang.methods.passage import LONG
from interrolang.models.classifier import Classifier, Floats
from interrolang.words import Texts, plain_words

_CARRIED, _CARRIED_WHEN_LONG = 16, 6
_TOGETHER = (2, 3, 4, 6, 9, 14)
_COST_BEFORE_THE_GOAL = 0.02
_REPEAT_COST = 1.5
_CHECKED_BEYOND_WANTED = 3


@dataclass(frozen=True)
class Proposal:
    change: Change
    cost: float = 1.0
    """What a reader would hold against it, in the log odds that it must earn."""
    reach: int = 0
    """How many characters after it must stay as they are."""

    def clashes(self, other: "Proposal") -> bool:
        one, two = self.change, other.change
        return one.field == two.field and one.start <= two.end + other.reach and two.start <= one.end + self.reach


@dataclass(frozen=True)
class Goal:
    """Leave the class `source`, for `target` or else for any other."""

    source: int
    target: int | None = None
    clear_margin: float = 0.1
    """A lead of the new class, in log odds, beyond which more is worth nothing."""
    most_changed: float = 0.5
    """The share of the words."""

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


_Trial = frozenset[Proposal]
# A smaller lead could be an error of rough precision.
_LEAST_MARGIN = 0.05


def check_edits(model: Classifier, candidates: Sequence[tuple[Texts, Iterable[Change]]]) -> list[Edit]:
    """Runs edits through the path that reported predictions take."""
    ordered = [(texts, sorted(changes, key=lambda c: (c.field, c.start))) for texts, changes in candidates]
    edited = [apply_changes(texts, changes) for texts, changes in ordered]
    return [
        Edit(new, prediction.label, prediction.probabilities, tuple(changes))
        for new, prediction, (_, changes) in zip(edited, model.predict(edited), ordered, strict=True)
    ]


class EditSearch:
    """A local search. Each round makes or undoes proposals one at a time, then the best of those together."""

    def __init__(self, model: Classifier, texts: Texts, goal: Goal, wanted: int) -> None:
        length = len(plain_words(texts))
        self._model = model
        self._texts = texts
        self._goal = goal
        self._wanted = wanted
        # In model calls, so that results do not depend on the machine's speed.
        self._budget = max(200, min(400, 16_000 // max(length, 1))) + 20 * min(wanted - 1, 20)
        self._most_changes = max(3, ceil(goal.most_changed * length))
        self._is_long = length > LONG
        self._carried = _CARRIED_WHEN_LONG if self._is_long else _CARRIED
        self._margins: dict[_Trial, float] = {frozenset(): float(goal.margins(model.probabilities([texts]))[0])}

    def run(self, groups: Iterable[Sequence[Proposal]]) -> Findings:
        """A further group of proposals is drawn only while the goal is not clearly reached."""
        untried, current = iter(groups), _Trial()
        gains: dict[Proposal, float] = {}
        while self._tried < self._budget - len(_TOGETHER):
            reached = self._margins[current] > _LEAST_MARGIN
            is_done = self._margins[current] >= self._goal.clear_margin and len(self._best()) >= self._wanted
            group = None if is_done else next(untried, None)
            carried = sorted((p for p in gains if p not in current), key=lambda p: -gains[p])[: self._carried]
            made = sorted(current, key=_place) if reached else []
            rivals = [p for p in gains if p not in current and any(p.clashes(m) for m in made)]
            moves = list(dict.fromkeys([*made, *(group or ()), *carried, *rivals[: self._carried * bool(made)]]))
            if is_done:
                # A greater lead is worth nothing now, so only a cheaper edit could be better.
                moves = [move for move in moves if _cost(_after(current, move)) < _cost(current)]
            best = self._round(current, moves, gains)
            if best == current and group is None:
                break
            current = best
        return self._findings()

    def _round(self, current: _Trial, moves: Sequence[Proposal], gains: dict[Proposal, float]) -> _Trial:
        singly = {move: _after(current, move) for move in moves}
        self._try(singly.values(), spare=len(_TOGETHER))
        worth = {move: self._worth(trial) for move, trial in singly.items() if trial in self._margins}
        gains.update({move: self._margins[singly[move]] - self._margins[current] for move in worth})
        better = sorted(
            (move for move in worth if worth[move] > self._worth(current)), key=worth.__getitem__, reverse=True
        )
        together = list(_accumulated(current, better))[: None if self._is_long else 1]
        self._try(together)
        tried = [trial for trial in (current, *singly.values(), *together) if trial in self._margins]
        return max(tried, key=self._worth)

    @property
    def _tried(self) -> int:
        return len(self._margins) - 1

    def _try(self, trials: Iterable[_Trial], spare: int = 0) -> None:
        new = [t for t in dict.fromkeys(trials) if t not in self._margins and len(t) <= self._most_changes]
        new = new[: max(0, self._budget - spare - self._tried)]
        edited = [apply_changes(self._texts, (proposal.change for proposal in trial)) for trial in new]
        self._margins.update(zip(new, self._goal.margins(self._model.try_out(edited, rough=True)), strict=True))

    def _worth(self, trial: _Trial) -> tuple[bool, float]:
        margin, cost = self._margins[trial], _cost(trial)
        if margin > _LEAST_MARGIN:
            return True, min(margin, self._goal.clear_margin) - cost
        return False, margin - _COST_BEFORE_THE_GOAL * max(cost, len(trial))

    def _best(self, spare: int = 0) -> list[_Trial]:
        """The best edits that reach the goal, each with something of its own."""
        chosen: list[_Trial] = []
        for trial in sorted((t for t in self._margins if t and self._margins[t] > 0), key=self._worth, reverse=True):
            if len(chosen) < self._wanted + spare and not any(other <= trial or trial <= other for other in chosen):
                chosen.append(trial)
        return chosen

    def _findings(self) -> Findings:
        nearest = sorted((trial for trial in self._margins if trial), key=lambda trial: -self._margins[trial])[:1]
        for trials in (self._best(), self._best(_CHECKED_BEYOND_WANTED) + nearest):
            edits = check_edits(self._model, [(self._texts, [p.change for p in trial]) for trial in trials])
            margins = self._goal.margins(self._model.probabilities([edit.texts for edit in edits]))
            found = {edit.texts: edit for edit, margin in zip(edits, margins, strict=True) if margin > 0}
            if len(found) >= self._wanted:
                break
        return Findings(list(found.values())[: self._wanted], edits[-1] if edits and not found else None, self._tried)


def _cost(trial: _Trial) -> float:
    new_words = {proposal.change.new.rpartition(" ")[2] or proposal for proposal in trial}
    return fsum(proposal.cost for proposal in trial) + _REPEAT_COST * (len(trial) - len(new_words))


def _after(trial: _Trial, move: Proposal) -> _Trial:
    """Undoes a proposal that is made. Makes any other, in place of those that it clashes with."""
    rest = frozenset(made for made in trial if not made.clashes(move))
    return rest if move in trial else rest | {move}


def _accumulated(trial: _Trial, moves: Sequence[Proposal]) -> Iterator[_Trial]:
    taken: list[Proposal] = []
    for move in moves:
        if not any(move.clashes(other) for other in taken):
            taken.append(move)
            trial = _after(trial, move)
            if len(taken) in _TOGETHER:
                yield trial
    if len(taken) > 1:
        yield trial


def _place(proposal: Proposal) -> tuple[int, int]:
    return proposal.change.field, proposal.change.start
