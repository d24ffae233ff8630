"""The words that drive each class over many texts, measured by deleting them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import sqrt

import numpy as np

from interrolang.methods.passage import LONG, Passage
from interrolang.models.classifier import Classifier, Floats, log_odds
from interrolang.words import Texts, Word, plain_form, standing_alone

_WORDS_READ_IN_TESTS = 30_000
_TESTS_A_WORD, _TESTS_A_WORD_WHEN_LONG = 8, 4
_MANY_TEXTS = 30
_TRIED_ALONE = 3_000

_Places = dict[int, list[Word]]
"""Where one word stands, by text."""


@dataclass(frozen=True)
class WordEffect:
    word: str
    count: int
    """Of the texts that hold it."""
    effects: Floats
    """By class, the mean fall of the log odds when it is deleted."""
    scores: Floats
    """The effects less their standard errors, weighted by how common the word is."""
    tested: list[tuple[int, Word]]
    falls: Floats

    def clearest(self, target: int) -> tuple[int, Word]:
        """The text where it does most for this class, and its place there."""
        return self.tested[int(self.falls[:, target].argmax())]


def word_effects(
    model: Classifier, passages: Sequence[Passage], targets: Sequence[int], commonest: bool
) -> list[WordEffect]:
    """Tests words until the budget is spent: the likeliest drivers of the target classes first, or the commonest."""
    places = _places(passages)
    if not places:
        return []
    originals = [passage.original for passage in passages]
    leans = _leans(model.probabilities(originals))
    words = list(places) if commonest else _likeliest_first(model, places, leans, targets, originals)
    is_long = np.mean([len(passage) for passage in passages]) > LONG
    chance, budget = random.Random(0), _WORDS_READ_IN_TESTS
    tests: dict[str, list[int]] = {}
    for word in words:
        most = _TESTS_A_WORD_WHEN_LONG if is_long else _TESTS_A_WORD
        tests[word] = chance.sample(list(places[word]), min(most, len(places[word])))
        if (budget := budget - sum(len(passages[text]) for text in tests[word])) < 0:
            break
    variants = [passages[text].without(places[word][text]) for word, texts in tests.items() for text in texts]
    after = np.split(
        _leans(model.try_out_once(variants, originals)), np.cumsum([len(texts) for texts in tests.values()])
    )
    return [
        _effect(word, places[word], texts, leans[texts] - without)
        for (word, texts), without in zip(tests.items(), after, strict=False)
    ]


def _places(passages: Sequence[Passage]) -> dict[str, _Places]:
    """The commonest word first. Among many texts, one that occurs once says nothing general."""
    places: dict[str, _Places] = defaultdict(lambda: defaultdict(list))
    for text, passage in enumerate(passages):
        for word in passage.words:
            places[plain_form(word.text)][text].append(word)
    least = 2 if len(passages) >= _MANY_TEXTS else 1
    return {word: places[word] for word in sorted(places, key=lambda w: -len(places[w])) if len(places[word]) >= least}


def _leans(probabilities: Floats) -> Floats:
    return np.stack([log_odds(probabilities, target) for target in range(probabilities.shape[1])], axis=1)


def _likeliest_first(
    model: Classifier, places: dict[str, _Places], leans: Floats, targets: Sequence[int], texts: Sequence[Texts]
) -> list[str]:
    """Two cheap signs take turns: how the texts with the word lean, and how the word leans alone."""
    words = list(places)[:_TRIED_ALONE]
    weights = np.array([_weight(len(places[word])) for word in words])[:, None]
    in_texts = np.array([leans[list(places[word])].mean(axis=0) for word in words]) - leans.mean(axis=0)
    alone = _leans(model.try_out_once([standing_alone(word, len(texts[0])) for word in words], texts))
    signs = np.hstack([(sign * weights)[:, targets] for sign in (in_texts, alone - np.median(alone, axis=0))])
    return [words[at] for at in dict.fromkeys(chain(*np.argsort(-signs, axis=0, kind="stable").tolist()))]


def _effect(word: str, places: _Places, texts: list[int], falls: Floats) -> WordEffect:
    effects = falls.mean(axis=0)
    error = falls.std(axis=0) * sqrt((1 - len(texts) / len(places)) / max(1, len(texts) - 1))
    tested = [(text, places[text][0]) for text in texts]
    return WordEffect(word, len(places), effects, (effects - error) * _weight(len(places)), tested, falls)


def _weight(count: int) -> float:
    """Near the square root for common words, so that "the" does not win. Less for rare ones, whose means are luck."""
    return count / sqrt(count + 10)
