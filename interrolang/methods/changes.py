"""Edits as spans of the original string, so that all the rest stays byte for byte."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from interrolang.blocks import Change
from interrolang.words import Texts, Word


def apply_changes(texts: Texts, changes: Iterable[Change]) -> Texts:
    """The changes must not overlap."""
    pieces: list[list[str]] = [[] for _ in texts]
    ends = [0] * len(texts)
    for change in sorted(changes, key=lambda change: (change.start, change.end)):
        pieces[change.field] += texts[change.field][ends[change.field] : change.start], change.new
        ends[change.field] = change.end
    # Some tokenizers make no token of an empty string.
    return tuple("".join(made) + text[end:] or " " for made, text, end in zip(pieces, texts, ends, strict=True))


def changes_between(texts: Texts, edited: Texts) -> list[Change]:
    """The changes, in whole words, that turn one into the other."""
    changes = []
    for field, pair in enumerate(zip(texts, edited, strict=True)):
        old, new = (re.findall(r"\w+|\W", text) for text in pair)
        starts = [0, *accumulate(map(len, old))]
        changes += [
            Change(field, starts[first], starts[last], "".join(new[new_first:new_last]))
            for kind, first, last, new_first, new_last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
            if kind != "equal"
        ]
    return changes


def replacement(word: Word, new: str) -> Change:
    """Keeps the word's letter case."""
    if len(word.text) > 1 and word.text.isupper():
        new = new.upper()
    elif word.text[0].isupper():
        new = new[:1].upper() + new[1:]
    return Change(word.field, word.start, word.end, new)


def without(texts: Texts, words: Iterable[Word]) -> Texts:
    return apply_changes(texts, deletions(texts, words))


def deletions(texts: Texts, words: Iterable[Word]) -> list[Change]:
    """Each takes a space with it, and none glues its neighbours together."""
    changes = []
    for run in joined(texts, words):
        text, start, end = texts[run.field], run.start, run.end
        before, after = text[max(0, start - 1) : start], text[end : end + 1]
        if before == " " and not after.isalnum():
            start -= 1
        elif after == " " and before in ("", "(", "[", "“"):
            end += 1
        separated = before.isalnum() and after.isalnum() and not run.text.isalnum()
        changes.append(Change(run.field, start, end, " " if separated else ""))
    return changes


def joined(texts: Texts, words: Iterable[Word]) -> list[Word]:
    """The words in text order, with those that stand side by side as one."""
    runs: list[list[Word]] = []
    for word in sorted(words, key=lambda word: (word.field, word.start)):
        last = runs[-1][-1] if runs else None
        if last and last.field == word.field and not texts[word.field][last.end : word.start].strip():
            runs[-1].append(word)
        else:
            runs.append([word])
    return [as_one(texts, run) for run in runs]


def as_one(texts: Texts, run: Sequence[Word]) -> Word:
    first, last = run[0], run[-1]
    if first is last:
        return first
    text = texts[first.field][first.start : last.end]
    return Word(text, first.field, first.start, last.end, first.is_mark and last.is_mark)
