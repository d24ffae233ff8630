"""Words that can stand for another in its place."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.methods.english import form_of, is_content_word
from interrolang.models.classifier import Classifier
from interrolang.models.masked_lm import Gap, MaskedLanguageModel
from interrolang.models.sentence_encoder import SentenceEncoder
from interrolang.words import Texts, Word, standing_alone

SAME_MEANING, RELATED_MEANING = 0.68, 0.45
_CONSIDERED = 30
_MOST = 4
_LEAST_FIT = -10.0


@dataclass(frozen=True)
class Thesaurus:
    model: Classifier
    masked_lm: MaskedLanguageModel
    encoder: SentenceEncoder

    @property
    def real_words(self) -> Container[str]:
        return self.masked_lm.places

    def synonyms(self, texts: Texts, words: Sequence[Word], least_similarity: float) -> list[list[str]]:
        """Related words that fit and are close in meaning. So is the opposite, which two further checks rule out."""
        if not words:
            return []
        lm = self.masked_lm
        gaps = [
            gap
            for w in words
            for gap in (Gap.at(texts, w), Gap.at(texts, w, hinted=True), Gap.opposite_of(w), Gap.synonym_of(w))
        ]
        filled = lm.fill(gaps).reshape(len(words), 4, -1)
        by_word = []
        for word, (fits, related, opposite, alike) in zip(words, filled, strict=True):
            likely = np.argsort(-(fits + related + alike))[:_CONSIDERED]
            options = [lm.words[at] for at in likely if fits[at] > _LEAST_FIT and alike[at] > opposite[at] - 1]
            is_name = word.text[0].isupper() and texts[word.field][: word.start].rstrip()[-1:].isalnum()
            by_word.append([new for new in options if not is_name and _may_stand_for(new, word.text.lower())])
        every = list(dict.fromkeys([*(word.text for word in words), *(new for some in by_word for new in some)]))
        vectors = dict(zip(every, self.encoder.embed(every), strict=True))
        alone = [standing_alone(one, len(texts)) for one in every]
        classes = dict(zip(every, self.model.try_out(alone).argmax(axis=1), strict=True))
        return [
            [
                new
                for new in options
                if vectors[new] @ vectors[word.text] >= least_similarity and classes[new] == classes[word.text]
            ][:_MOST]
            for word, options in zip(words, by_word, strict=True)
        ]


def _may_stand_for(new: str, old: str) -> bool:
    """Another form of the same word is no synonym, and may be its negation."""
    is_kin = new[:4] == old[:4] or new in old or old in new
    same_form = form_of(new) == form_of(old) and new.endswith("ing") == old.endswith("ing")
    return is_content_word(new) and same_form and not is_kin
