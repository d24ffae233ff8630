"""What a word is worth to a class: how far the log odds fall when it is left out."""

from collections.abc import Sequence

import numpy as np

from interrolang.methods.changes import without
from interrolang.models.classifier import Classifier, log_odds
from interrolang.words import Texts, Word, split_words

_WORDS_TRIED = 48
_STRETCHES = 16


def occlusion(model: Classifier, texts: Texts, groups: Sequence[Sequence[Word]], target: int) -> list[float]:
    """One score for each group of words that is left out together."""
    whole = log_odds(model.probabilities([texts]), target)
    falls = whole - log_odds(model.try_out([without(texts, group) for group in groups]), target)
    return [float(fall) for fall in falls]


def part_read(model: Classifier, texts: Texts) -> tuple[Texts, list[Word]]:
    """The texts without their unread end, which would slide into view as words are left out; and the words read."""
    read = model.read_spans(texts)
    cut = tuple(text[:end] for text, (_, end) in zip(texts, read, strict=True))
    return cut, [word for word in split_words(cut) if word.starts_within(read)]


def telling_words(model: Classifier, texts: Texts, target: int) -> list[tuple[Word, float]]:
    """Words with their scores, the most supportive first.

    A long text is tried stretch by stretch, and only its most telling stretches word by word.
    """
    cut, words = part_read(model, texts)
    words = [word for word in words if not word.is_mark] or words
    if len(words) > _WORDS_TRIED:
        size = -(-len(words) // _STRETCHES)
        stretches = [words[start : start + size] for start in range(0, len(words), size)]
        ranked = np.argsort(occlusion(model, cut, stretches, target))[::-1]
        words = [word for index in ranked[: max(1, _WORDS_TRIED // size)] for word in stretches[index]]
    scores = occlusion(model, cut, [[word] for word in words], target)
    return sorted(zip(words, scores, strict=True), key=lambda pair: -pair[1])
