"""Typos that a reader would read past, and that change the prediction."""

from collections.abc import Collection, Iterator

from interrolang.blocks import Change
from interrolang.methods.attribution.telling import telling_words
from interrolang.methods.passage import Passage
from interrolang.methods.search import EditSearch, Findings, Goal, Proposal, budget_for
from interrolang.models.classifier import Classifier
from interrolang.words import Texts, Word, plain_words

_WORDS_A_ROUND = 2
_SHORTEST_WORD = 3
_TRIED_A_WORD = 14


def find_attacks(model: Classifier, real_words: Collection[str], texts: Texts, wanted: int) -> Findings:
    goal = Goal(int(model.probabilities([texts]).argmax()))
    length = len(plain_words(texts))
    search = EditSearch(model, texts, goal, budget_for(length), most_changes=max(3, length // 3))
    return search.run(_proposals(model, real_words, texts, goal), wanted)


def _proposals(model: Classifier, real_words: Collection[str], texts: Texts, goal: Goal) -> Iterator[list[Proposal]]:
    ranked = [
        word for word, _ in telling_words(Passage.of(model, texts), goal.source) if len(word.text) >= _SHORTEST_WORD
    ]
    for start in range(0, len(ranked), _WORDS_A_ROUND):
        yield [typo for word in ranked[start : start + _WORDS_A_ROUND] for typo in _typos(word, real_words)]


def _typos(word: Word, real_words: Collection[str]) -> list[Proposal]:
    """One letter swapped, doubled or dropped. The first letter stays, and no other real word comes out."""
    text = word.text
    if any(character.isdigit() for character in text):
        return []
    costs: dict[str, float] = {}
    for at in range(1, len(text) - 1):
        if text[at : at + 2].isalpha():
            costs[text[:at] + text[at] + text[at:]] = 1.0
            # A short word is no longer recognised with its letters swapped or missing.
            if len(text) > 3:
                costs[text[:at] + text[at + 1] + text[at] + text[at + 2 :]] = 1.0
            if len(text) > 4:
                costs[text[:at] + text[at + 1 :]] = 1.2
    typos = [new for new in costs if new != text and new.lower() not in real_words]
    spread = typos[:: -(-len(typos) // _TRIED_A_WORD)] if typos else []
    return [Proposal(Change(word.field, word.start, word.end, new), costs[new]) for new in spread]
