"""Variants of a text that are meant to keep its label."""

import random
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from interrolang.blocks import Change
from interrolang.methods.attribution.telling import telling_words
from interrolang.methods.changes import replacement
from interrolang.methods.passage import Passage
from interrolang.methods.search import Edit, check_edits
from interrolang.methods.word_classes import is_content_word
from interrolang.models.classifier import Classifier
from interrolang.models.masked_lm import Gap, MaskedLanguageModel
from interrolang.words import Texts, Word

Method = Literal["keyboard", "ocr", "spelling", "contextual"]
_SHARE_CHANGED = 0.15
_WORDS_CONSIDERED = 16
_LEAST_LOG_PROBABILITY = -6.0
_loading = threading.Lock()


def make_variants(
    model: Classifier, masked_lm: MaskedLanguageModel, texts: Texts, method: Method, wanted: int
) -> list[Edit]:
    """Up to `wanted` different variants; the same ones on every run."""
    chance = random.Random(0)
    read = Passage.of(model, texts).words
    if method == "contextual":
        options = _substitutes(model, masked_lm, texts)
    else:
        options = [_noise(word, method) for word in read if word.text.isalpha() and is_content_word(word.text)]
    options = [changes for changes in options if changes]
    count = min(len(options), max(1, round(_SHARE_CHANGED * len(read))))
    variants: dict[frozenset[Change], list[Change]] = {}
    for _ in range(10 * wanted if options else 0):
        changes = [chance.choice(changes) for changes in chance.sample(options, count)]
        variants.setdefault(frozenset(changes), changes)
    return check_edits(model, texts, list(variants.values())[:wanted])


def _substitutes(model: Classifier, masked_lm: MaskedLanguageModel, texts: Texts) -> list[list[Change]]:
    """Related words that fit, for the words that matter least: the nearest word to a deciding one is its opposite."""
    scores = telling_words(Passage.of(model, texts), int(model.probabilities([texts]).argmax()))
    words = [word for word, _ in sorted(scores, key=lambda pair: abs(pair[1])) if is_content_word(word.text)]
    words = words[: min(_WORDS_CONSIDERED, (len(words) + 1) // 2)]
    fitting = masked_lm.fill([Gap.at(texts, word) for word in words], 40)
    related = masked_lm.fill([Gap.at(texts, word, hinted=True) for word in words], 6)
    return [
        [
            replacement(word, new)
            for new in relates
            if fits.get(new, -99) > _LEAST_LOG_PROBABILITY and new.lower() != word.text.lower() and is_content_word(new)
        ]
        for word, fits, relates in zip(words, fitting, related, strict=True)
    ]


def _noise(word: Word, method: Method) -> list[Change]:
    # nlpaug's own sampling draws from the global generator and respaces the text, so only its tables are used.
    with _loading:
        table = _noise_table(method)
    text = word.text
    if method == "spelling":
        misspellings: Sequence[str] = table.predict(text.lower()) or ()
        return [
            replacement(word, new)
            for new in sorted(set(misspellings))
            if new[:1] == text[0].lower() and new != text.lower()
        ]
    return [
        Change(word.field, word.start, word.end, text[:at] + new + text[at + 1 :])
        for at in range(1, len(text) if len(text) > 3 else 0)
        for new in sorted(set(table.model.get(text[at], ())) - {text[at]})
    ]


@cache
def _noise_table(method: Method) -> Any:
    from nlpaug.augmenter import char, word

    if method == "keyboard":
        return char.KeyboardAug(include_special_char=False, include_numeric=False, include_upper_case=False).model
    return char.OcrAug().model if method == "ocr" else word.SpellingAug().model
