"""Variants of a text that are meant to keep its label."""

import random
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from interrolang.blocks import Change
from interrolang.methods.changes import replacement
from interrolang.methods.english import fitted, is_content_word
from interrolang.methods.passage import Passage
from interrolang.methods.search import Edit, check_edits
from interrolang.methods.synonyms import RELATED_MEANING, Thesaurus
from interrolang.words import Word, outside_addresses

Method = Literal["keyboard", "ocr", "spelling", "contextual"]
_SHARE_CHANGED = 0.15
_WORDS_CONSIDERED = 16
_loading = threading.Lock()


def make_variants(passage: Passage, thesaurus: Thesaurus, method: Method, wanted: int) -> list[Edit]:
    """Up to `wanted` different variants; the same ones on every run."""
    chance = random.Random(0)
    model, texts, read = passage.model, passage.original, passage.words
    if method == "contextual":
        options = _substitutes(passage, thesaurus)
    else:
        options = [_noise(word, method) for word in _changeable(passage)]
    options = [changes for changes in options if changes]
    count = min(len(options), max(1, round(_SHARE_CHANGED * len(read))))
    variants: dict[frozenset[Change], list[Change]] = {}
    for _ in range(10 * wanted if options else 0):
        changes = [chance.choice(changes) for changes in chance.sample(options, chance.randint(-(-count // 2), count))]
        variants.setdefault(frozenset(changes), changes)
    return check_edits(model, [(texts, changes) for changes in list(variants.values())[:wanted]])


def _changeable(passage: Passage) -> list[Word]:
    words = outside_addresses(passage.original, passage.words)
    return [word for word in words if word.text.isalpha() and is_content_word(word.text)]


def _substitutes(passage: Passage, thesaurus: Thesaurus) -> list[list[Change]]:
    words = _changeable(passage)
    words = random.Random(0).sample(words, min(len(words), _WORDS_CONSIDERED))
    found = zip(words, thesaurus.synonyms(passage.original, words, RELATED_MEANING), strict=True)
    return [[fitted(passage.original, word, new) for new in synonyms] for word, synonyms in found]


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
