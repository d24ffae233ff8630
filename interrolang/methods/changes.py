"""Edits as spans of the original string, so that all the rest stays byte for byte."""

from collections.abc import Iterable

from interrolang.blocks import Change
from interrolang.words import Texts, Word


def apply_changes(texts: Texts, changes: Iterable[Change]) -> Texts:
    """The changes must not overlap."""
    edited = list(texts)
    for change in sorted(changes, key=lambda change: (change.start, change.end), reverse=True):
        text = edited[change.field]
        edited[change.field] = text[: change.start] + change.new + text[change.end :]
    return tuple(edited)


def touch(first: Change, second: Change) -> bool:
    return first.field == second.field and first.start <= second.end and second.start <= first.end


def replacement(word: Word, new: str) -> Change:
    """Keeps the word's letter case."""
    if len(word.text) > 1 and word.text.isupper():
        new = new.upper()
    elif word.text[0].isupper():
        new = new[:1].upper() + new[1:]
    return Change(word.field, word.start, word.end, new)


def without(texts: Texts, words: Iterable[Word]) -> Texts:
    """The texts with these words left out, each with one space beside it."""
    edited = list(texts)
    for word in sorted(words, key=lambda word: word.start, reverse=True):
        before, after = edited[word.field][: word.start], edited[word.field][word.end :]
        if before.endswith(" ") and not after[:1].isalnum():
            before = before[:-1]
        elif not before:
            after = after.removeprefix(" ")
        # Some tokenizers make no token of an empty string.
        edited[word.field] = before + after or " "
    return tuple(edited)
