"""The English grammar that edits and keywords need. None of it is about any one task."""

import re
from collections.abc import Sequence

from interrolang.blocks import Change
from interrolang.methods.changes import deletions, replacement
from interrolang.words import Texts, Word, plain_form

FUNCTION_WORDS = frozenset(
    """a about above after again against all also am an and any are as at be because been before being below
    between both but by ca can could d did do does doing down during each either few for from further had has have
    having he her here hers herself him himself his how i if in into is it its itself just ll m may me might more most
    much must my myself n't neither no nor not now of off on once one only onto or other our ours ourselves out over
    own re s same shall she should so some such t than that the their theirs them themselves then there these they
    this those though through to too under until up upon us ve very was we were what when where whether which while
    who whom whose why will with wo would yet you your yours yourself almost anyone anything even ought somehow
    something""".split()
)

AUXILIARIES = frozenset({"is", "are", "was", "were", "am", "will", "would", "could", "should"})

_DETERMINERS = ("the", "its", "his", "her", "their", "my", "our", "your", "some")
_DEGREES = ("too", "very", "so", "quite", "rather", "less", "more")

_CONTRACTED = ("is", "are", "was", "were", "do", "does", "did", "has", "have", "had", "could", "would", "should")
NEGATIONS = {
    "not": "",
    "n't": "",
    "never": "always",
    "nothing": "something",
    "can't": "can",
    "cannot": "can",
    "won't": "will",
    **{f"{verb}n't": verb for verb in _CONTRACTED},
}
"""Each negation, and what stands in its place when it is taken away."""


def is_content_word(word: str) -> bool:
    word = plain_form(word)
    return len(word) > 1 and word.partition("'")[0] not in FUNCTION_WORDS and not word.endswith("n't")


def takes_an(word: str) -> bool:
    return bool(re.match(r"(?!eu|one|once|uni[^nm]|u[^aeioun][aeiou])[aeiou]|hour|honest|hono", word.lower()))


def form_of(word: str) -> str:
    """A rough sign of the part of speech, which a replacement should keep."""
    ending = re.search(r"(ly|(?<![su])s)$", word.lower())
    return ending[0] if ending else ""


def is_modifier(texts: Texts, word: Word) -> bool:
    """Whether the sentence would likely stand without it: an adverb, or the middle of "the dull film"."""
    before, after = texts[word.field][: word.start].split()[-1:], texts[word.field][word.end :].split()[:1]
    if not after or not after[0][0].isalpha() or not is_content_word(after[0]):
        return False
    follows_determiner = bool(before) and before[0].lower() in _DETERMINERS
    return word.text.lower() in _DEGREES or form_of(word.text) == "ly" or follows_determiner


def fitted(texts: Texts, word: Word, new: str, ahead: bool = False) -> Change:
    """Puts `new` in the word's place, or ahead of it, in its letter case. Mends "a" or "an" before it."""
    change = replacement(word, new)
    if ahead:
        change = Change(word.field, word.start, word.start, f"{change.new} ")
    before = texts[word.field][max(0, word.start - 4) : word.start]
    wrong, right = ("a", "an") if takes_an(new) else ("an", "a")
    if not f" {before.lower()}".endswith(f" {wrong} "):
        return change
    start = word.start - len(wrong) - 1
    return Change(word.field, start, change.end, f"{texts[word.field][start]}{right[1:]} {change.new}")


def added_sentence(texts: Texts, sentence: str, ahead: bool = False) -> Change:
    field, text = len(texts) - 1, texts[-1].rstrip()
    if ahead:
        return Change(field, 0, 0, f"{sentence} ")
    return Change(field, len(text), len(text), f"{'.' if text[-1:].isalnum() else ''} {sentence}")


def negation_changes(texts: Texts, words: Sequence[Word]) -> list[Change]:
    """Takes a negation away or, where there is none, adds one. In the order of `words`."""
    removals = [
        replacement(word, NEGATIONS[key]) if NEGATIONS[key] else deletions(texts, [word])[0]
        for word in words
        if (key := plain_form(word.text)) in NEGATIONS
    ]
    additions = [Change(word.field, word.end, word.end, " not") for word in words if word.text.lower() in AUXILIARIES]
    return removals[:6] or additions[:3]
