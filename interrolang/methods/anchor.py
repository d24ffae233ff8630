"""Words that fix a prediction while the others are replaced at random (after Ribeiro et al. 2018)."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.methods.attribution.erasure import mean_effects
from interrolang.methods.passage import LONG, Passage
from interrolang.words import Texts, Word

PRECISION = 0.95
_SEARCH_TRIALS, _SEARCH_FAILURES, _TRIALS_AT_ONCE = 90, 1, 10
_FINAL_TRIALS, _FINAL_TRIALS_WHEN_LONG = 200, 100
_SHARE_CHANGED = 0.5
_GROWTH = 1.4
_MOST_PRUNED, _MOST_PRUNED_WHEN_LONG = 24, 8


@dataclass(frozen=True)
class Rule:
    words: list[Word]
    precision: float
    """Measured on variants that the search has not seen."""
    trials: int
    base_rate: float
    """The same share with no word held."""


class AnchorSearch:
    """`fillers` stand in for the other words, which are deleted where there are none."""

    def __init__(self, passage: Passage, fillers: Sequence[str]) -> None:
        own = {word.text.lower() for word in passage.words}
        self._passage = passage
        self._fillers = [word for word in fillers if word.lower() not in own]
        self._chance = random.Random(0)

    def run(self) -> Rule:
        passage = self._passage
        ranked = np.argsort(-mean_effects(passage, passage.predicted), kind="stable").tolist()
        size = 0
        while size < len(ranked) and not self._holds(ranked[:size]):
            size = max(size + 1, round(size * _GROWTH))
        held = ranked[:size]
        most_pruned = _MOST_PRUNED if len(passage) <= LONG else _MOST_PRUNED_WHEN_LONG
        for word in held[::-1] if 1 < len(held) <= most_pruned else ():
            fewer = [other for other in held if other != word]
            held = fewer if fewer and self._holds(fewer) else held
        trials = _FINAL_TRIALS if len(passage) <= LONG else _FINAL_TRIALS_WHEN_LONG
        precision = self._agreeing(held, trials, rough=False) / trials
        base_rate = self._agreeing([], trials // 2, rough=True) / (trials // 2) if held else precision
        return Rule([passage.words[at] for at in sorted(held)], precision, trials, base_rate)

    def _holds(self, held: Sequence[int]) -> bool:
        failures = 0
        for _ in range(_SEARCH_TRIALS // _TRIALS_AT_ONCE):
            failures += _TRIALS_AT_ONCE - self._agreeing(held, _TRIALS_AT_ONCE, rough=True)
            if failures > _SEARCH_FAILURES:
                return False
        return True

    def _agreeing(self, held: Sequence[int], trials: int, rough: bool) -> int:
        free = sorted(set(range(len(self._passage))) - set(held))
        outcomes = self._passage.model.try_out([self._variant(free) for _ in range(trials)], rough)
        return int((outcomes.argmax(axis=1) == self._passage.predicted).sum())

    def _variant(self, free: Sequence[int]) -> Texts:
        changed = [at for at in free if self._chance.random() < _SHARE_CHANGED]
        if not self._fillers:
            return self._passage.without(self._passage.words[at] for at in changed)
        return self._passage.replacing({at: self._chance.choice(self._fillers) for at in changed})
