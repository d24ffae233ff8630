"""Small edits that are meant to change what a text says, and do change its prediction.

Flipping a model is easy, and mostly means nothing. So the costs favour taking out all the words that say the old class,
for words that fit and that say the new class even alone.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.methods.attribution.erasure import mean_effects
from interrolang.methods.changes import deletions, replacement
from interrolang.methods.english import fitted, form_of, is_content_word, is_modifier, negation_changes
from interrolang.methods.passage import LONG, Passage
from interrolang.methods.search import EditSearch, Findings, Goal, Proposal
from interrolang.models.classifier import Floats
from interrolang.models.masked_lm import Gap, MaskedLanguageModel
from interrolang.words import Word, outside_addresses

_LEAST_CLEAR_MARGIN = math.log(99)
_SHARE_OF_OLD_LEAD = 0.85
_WORDS_A_ROUND, _WORDS_A_ROUND_WHEN_LONG = 4, 10
_TRIED_A_WORD, _TRIED_A_WORD_WHEN_LONG, _TRIED_A_WORD_IN_PAIRS = 7, 2, 12
_INSERTIONS_A_WORD = 2
_DECIDING = 0.5
_PRIMING_WORDS = 4
_PRIMED_FOR_WEAKNESS = 3
# Characters after an added negation, where a further change would make a double one.
_NEGATED = 45
_FITTING, _RELATED, _OPPOSITE = 30, 25, 15

_REPLACING, _INSERTING, _DELETING, _NEGATING = 0.5, 1.5, 3.0, 2.0
_FOR_MISFIT, _MISFIT_ALLOWED = 0.36, 8.5
_FOR_DISTANCE = 0.1
_FOR_OTHER_FORM = 1.5
_FOR_WEAKNESS = 4.0
_OFF_FOR_EFFECT = 1.5
# A reader of a long text does not change their mind while much of it still says the old class.
_OFF_FOR_OWN_LEAN, _OFF_FOR_OWN_LEAN_WHEN_LONG = 2.0, 4.0


def find_counterfactuals(passage: Passage, masked_lm: MaskedLanguageModel, target: int | None, wanted: int) -> Findings:
    model, source = passage.model, passage.predicted
    lead = -float(Goal(source).margins(model.probabilities([passage.original]))[0])
    goal = Goal(source, target, max(_LEAST_CLEAR_MARGIN, _SHARE_OF_OLD_LEAD * lead))
    return EditSearch(model, passage.original, goal, wanted).run(_Proposer(passage, masked_lm, goal).groups())


@dataclass(frozen=True)
class _Options:
    words: list[str]
    places: list[int]
    """In the masked language model's words."""
    weakness: Floats
    """The cost of not saying the new class strongly."""
    scale: float
    """The strongest lean of any of them."""


class _Proposer:
    def __init__(self, passage: Passage, masked_lm: MaskedLanguageModel, goal: Goal) -> None:
        self._passage = passage
        self._texts = passage.original
        self._masked_lm = masked_lm
        self._goal = goal
        self._is_long = len(passage) > LONG
        self._is_pair = len(passage.texts) > 1
        self._present = {word.text.lower() for word in passage.words}
        effects = mean_effects(passage, goal.source)
        self._effects = dict(zip(passage.words, effects / max(effects.max(), 1e-9), strict=True))
        self._leans: dict[str, float] = {}

    def groups(self) -> Iterator[list[Proposal]]:
        editable = outside_addresses(self._texts, self._passage.words)
        ranked = sorted(
            (w for w in editable or self._passage.words if not w.is_mark), key=lambda word: -self._effects[word]
        )
        words = [word for word in ranked if is_content_word(word.text) and word.text[0].isalpha()] or ranked
        size = _WORDS_A_ROUND_WHEN_LONG if self._is_long else _WORDS_A_ROUND
        modifiers = [word for word in ranked[:size] if is_modifier(self._texts, word)]
        others = [
            Proposal(change, _NEGATING, _NEGATED if change.start == change.end else 0)
            for change in negation_changes(self._texts, ranked)
        ]
        others += [Proposal(deletions(self._texts, [w])[0], _DELETING - self._discount(w, 0)) for w in modifiers]
        asking = [word for word in editable if word.text == "?" and self._effects[word] >= _DECIDING]
        others += [Proposal(replacement(word, "."), _NEGATING) for word in asking]
        yield self._replacements(words[:size]) + others
        if not self._is_pair:
            # In a text that says one class throughout, only more of the same would fit without a push.
            yield self._replacements(words[:size], primer=" , ".join(self._most_leaning()) + " . ")
        if not self._is_long:
            yield self._insertions(words[:size])
        for start in range(size, len(words), size):
            yield self._replacements(words[start : start + size])

    def _replacements(self, words: Sequence[Word], primer: str = "") -> list[Proposal]:
        """The masked language model says what fits in a word's place, what is related to it, and what is opposite."""
        texts = self._texts
        gaps = [
            g
            for w in words
            for g in (Gap.at(texts, w).after_text(primer), Gap.at(texts, w, hinted=True), Gap.opposite_of(w))
        ]
        by_word = self._masked_lm.fill(gaps).reshape(len(words), 3, len(self._masked_lm.words))
        options = self._options(
            ranking
            for fits, related, opposite in by_word
            for ranking in ((fits, _FITTING), (fits + related, _RELATED), (fits + 2 * opposite, _OPPOSITE))
        )
        forms = np.array([form_of(option) for option in options.words])
        own_leans = -self._leans_alone([word.text for word in words]) / options.scale
        tried = _TRIED_A_WORD_WHEN_LONG if self._is_long else _TRIED_A_WORD_IN_PAIRS if self._is_pair else _TRIED_A_WORD
        proposals = []
        for word, own_lean, (fits, related, opposite) in zip(words, own_leans, by_word, strict=True):
            nearness = np.maximum(related, opposite)[options.places]
            costs = _REPLACING + _misfit(fits)[options.places] + options.weakness - self._discount(word, own_lean)
            costs += _FOR_DISTANCE * (nearness.max(initial=-99) - nearness) + _FOR_OTHER_FORM * (
                forms != form_of(word.text)
            )
            chosen = np.argsort(costs + _PRIMED_FOR_WEAKNESS * options.weakness * bool(primer))[:tried]
            proposals += [Proposal(fitted(texts, word, options.words[at]), costs[at]) for at in chosen]
        return proposals

    def _insertions(self, words: Sequence[Word]) -> list[Proposal]:
        by_word = self._masked_lm.fill([Gap.ahead_of(self._texts, word) for word in words])
        options = self._options((fits, _FITTING) for fits in by_word)
        proposals = []
        for word, fits in zip(words, by_word, strict=True):
            # Most places take no further word, which shows in how unlikely even the best one is.
            costs = _INSERTING - _FOR_MISFIT * fits[options.places] + options.weakness
            for at in costs.argsort()[:_INSERTIONS_A_WORD]:
                proposals.append(Proposal(fitted(self._texts, word, options.words[at], ahead=True), costs[at]))
        return proposals

    def _options(self, rankings: Iterable[tuple[Floats, int]]) -> _Options:
        """All words met so far, with the best few of each ranking."""
        lm = self._masked_lm
        likely = (lm.words[at] for scores, count in rankings for at in np.argpartition(-scores, count)[:count])
        new = [word for word in dict.fromkeys(likely) if word not in self._leans and is_content_word(word)]
        self._leans.update(zip(new, self._leans_alone(new), strict=True))
        words = [word for word in self._leans if word not in self._present]
        leans = np.array([self._leans[word] for word in words])
        scale = float(np.abs(leans).max(initial=1e-9))
        weakness = _FOR_WEAKNESS * (1 - np.clip(leans / scale, 0, 1)) * (not self._is_pair)
        return _Options(words, [lm.places[word] for word in words], weakness, scale)

    def _most_leaning(self) -> list[str]:
        return sorted(self._leans, key=lambda word: -self._leans[word])[:_PRIMING_WORDS]

    def _leans_alone(self, words: Sequence[str]) -> Floats:
        """Towards the new class. One word says nothing about a pair."""
        if self._is_pair:
            return np.zeros(len(words))
        return self._goal.margins(self._passage.model.try_out([(word,) for word in words], rough=True))

    def _discount(self, word: Word, own_lean: float) -> float:
        for_lean = _OFF_FOR_OWN_LEAN_WHEN_LONG if self._is_long else _OFF_FOR_OWN_LEAN
        return float(_OFF_FOR_EFFECT * self._effects[word] + for_lean * np.clip(own_lean, 0, 1) ** 4)


def _misfit(log_probabilities: Floats) -> Floats:
    behind = log_probabilities.max() - log_probabilities
    return np.asarray(_FOR_MISFIT * behind + np.maximum(0, behind - _MISFIT_ALLOWED))
