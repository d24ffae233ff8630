"""Small edits that are meant to change what a text says, and do change its prediction."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from interrolang.blocks import Change
from interrolang.methods.attribution.telling import telling_words
from interrolang.methods.changes import replacement
from interrolang.methods.passage import Passage
from interrolang.methods.search import EditSearch, Findings, Goal, Proposal, budget_for
from interrolang.methods.word_classes import AUXILIARIES, NEGATIONS, is_content_word, takes_an
from interrolang.models.classifier import Classifier
from interrolang.models.masked_lm import Gap, MaskedLanguageModel
from interrolang.words import Texts, Word, plain_words, split_words

_WORDS_A_ROUND = 3
_MOST_WORDS = 18
_SUGGESTIONS = 80
_TRIED_A_WORD = 12
_CLEAR_MARGIN = math.log(9)


def find_counterfactuals(
    model: Classifier, masked_lm: MaskedLanguageModel, texts: Texts, target: int | None, wanted: int
) -> Findings:
    goal = Goal(int(model.probabilities([texts]).argmax()), target, _CLEAR_MARGIN)
    length = len(plain_words(texts))
    search = EditSearch(model, texts, goal, budget_for(length), most_changes=max(3, length // 3))
    return search.run(_proposals(model, masked_lm, texts, goal), wanted)


def _proposals(model: Classifier, masked_lm: MaskedLanguageModel, texts: Texts, goal: Goal) -> Iterator[list[Proposal]]:
    ranked = [word for word, _ in telling_words(Passage.of(model, texts), goal.source) if not word.is_mark]
    words = ([word for word in ranked if is_content_word(word.text)] or ranked)[:_MOST_WORDS]
    negations = _negations(texts, ranked)
    for start in range(0, len(words), _WORDS_A_ROUND):
        yield _substitutions(model, masked_lm, texts, words[start : start + _WORDS_A_ROUND], goal) + negations
        negations = []


def _substitutions(
    model: Classifier, masked_lm: MaskedLanguageModel, texts: Texts, words: Sequence[Word], goal: Goal
) -> list[Proposal]:
    fitting = masked_lm.fill([Gap.at(texts, word) for word in words], _SUGGESTIONS)
    related = masked_lm.fill([Gap.at(texts, word, hinted=True) for word in words], _SUGGESTIONS)
    proposals = []
    for word, fits, relates in zip(words, fitting, related, strict=True):
        options = {new: max(fits.get(new, -20), relates.get(new, -20)) for new in {**fits, **relates}}
        options = {n: s for n, s in options.items() if n.lower() != word.text.lower() and is_content_word(n)}
        # A word that the model reads as the new class even alone changes the meaning, not just the model's mind.
        leans = goal.margins(model.try_out([(new,) for new in options])) if len(texts) == 1 else [0.0] * len(options)
        costs = {
            new: 1 - score / 8 + (0 if new in fits and new in relates else 0.3) + 2 / (1 + math.exp(min(lean, 20) / 3))
            for (new, score), lean in zip(options.items(), leans, strict=True)
        }
        cheapest = sorted(costs, key=costs.__getitem__)[:_TRIED_A_WORD]
        proposals += [Proposal(_fitted(texts, replacement(word, new)), costs[new]) for new in cheapest]
    return proposals


def _fitted(texts: Texts, change: Change) -> Change:
    """Mends "a" or "an" before the new word."""
    before = texts[change.field][: change.start]
    wrong, right = ("a", "an") if takes_an(change.new) else ("an", "a")
    if not f" {before.lower()}".endswith(f" {wrong} "):
        return change
    start = change.start - len(wrong) - 1
    return Change(change.field, start, change.end, f"{before[start]}{right[1:]} {change.new}")


def _negations(texts: Texts, ranked: Sequence[Word]) -> list[Proposal]:
    """Takes an English negation away or, where there is none, adds one."""
    words = split_words(texts)
    removals = [
        Change(
            word.field,
            before.end if not NEGATIONS[key] else word.start,
            word.end,
            replacement(word, NEGATIONS[key]).new,
        )
        for before, word in pairwise(words)
        if (key := word.text.lower().replace("’", "'")) in NEGATIONS and before.field == word.field
    ]
    additions = [Change(word.field, word.end, word.end, " not") for word in ranked if word.text.lower() in AUXILIARIES]
    return [Proposal(change, 1.5) for change in removals[:6]] or [Proposal(change, 2.2) for change in additions[:4]]
