"""The part of an input that the model reads, with ways to leave words out of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from interrolang import limits
from interrolang.blocks import Change
from interrolang.errors import NotFoundError, QueryError
from interrolang.methods.changes import apply_changes, as_one, without
from interrolang.models.classifier import Classifier, Floats
from interrolang.words import Texts, Word, split_sentences, split_words

Masks = NDArray[np.bool_]
"""A row for each variant and a column for each word, true where the word is kept."""

LONG = 60
"""From this many words on, a call of the model is dear, and searches try less for each word."""
_VARIANTS_AT_ONCE = 2048


@dataclass(frozen=True)
class Passage:
    model: Classifier
    texts: Texts
    """Without what the model does not read, which would slide into view as words are left out."""
    words: Sequence[Word]
    """With their places in the original texts."""
    original: Texts
    _starts: Sequence[int]

    @classmethod
    def of(cls, model: Classifier, texts: Texts) -> Self:
        read = model.read_spans(texts)
        words = [word for word in split_words(texts) if word.starts_within(read)]
        if not words:
            raise NotFoundError("This text has no words.")
        if len(words) > limits.WORDS_EXPLAINED:
            raise QueryError(
                f"The model reads {len(words):,} words and marks here, and at most {limits.WORDS_EXPLAINED:,} can be"
                " explained."
            )
        cut = tuple(text[start:end] for text, (start, end) in zip(texts, read, strict=True))
        return cls(model, cut, words, texts, [start for start, _ in read])

    def __len__(self) -> int:
        return len(self.words)

    @property
    def predicted(self) -> int:
        return int(self.model.probabilities([self.original]).argmax())

    def in_sentences(self) -> Self:
        """Each sentence now counts as one word."""
        sentences = ([self.words[at] for at in group] for group in split_sentences(self.words))
        return replace(self, words=[as_one(self.original, sentence) for sentence in sentences])

    def without(self, words: Iterable[Word]) -> Texts:
        return without(self.texts, map(self._in_cut, words))

    def replacing(self, new: Mapping[int, str]) -> Texts:
        """With other words at these positions."""
        changes = [
            Change(word.field, word.start, word.end, f" {text} " if word.is_mark else text)
            for word, text in ((self._in_cut(self.words[at]), text) for at, text in new.items())
        ]
        return apply_changes(self.texts, changes)

    def keeping(self, mask: Masks) -> Texts:
        return self.without(compress(self.words, ~mask))

    def try_out(self, masks: Masks, rough: bool = False) -> Floats:
        chunks = np.array_split(masks, len(masks) // _VARIANTS_AT_ONCE + 1)
        return np.concatenate([self.model.try_out([self.keeping(mask) for mask in chunk], rough) for chunk in chunks])

    def mask_of(self, positions: Iterable[int]) -> Masks:
        mask = np.zeros(len(self), bool)
        mask[list(positions)] = True
        return mask

    def _in_cut(self, word: Word) -> Word:
        start = self._starts[word.field]
        return replace(word, start=word.start - start, end=word.end - start) if start else word
