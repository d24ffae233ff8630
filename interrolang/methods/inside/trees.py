"""Distances, depths and similarity of dependency trees."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from interrolang.dataset.treebank import Sentence
from interrolang.models.classifier import Floats
from interrolang.progress import report

_DECAY = 0.5


def distances_and_depths(heads: Sequence[int]) -> tuple[Floats, Floats]:
    above = np.zeros((len(heads), len(heads)))
    for word in range(len(heads)):
        node = word
        while node >= 0:
            above[word, node], node = 1, heads[node]
    depths = above.sum(axis=1)
    return depths[:, None] + depths - 2 * above @ above.T, depths - 1


def control_heads(words: Sequence[str]) -> list[int]:
    """A tree without syntax: each word type has a random rank, and the highest in any stretch heads it."""
    ranks, heads = [_rank(word.lower()) for word in words], [-1] * len(words)
    stretches = [(0, len(words), -1)]
    for start, end, head in stretches:
        if start < end:
            top = max(range(start, end), key=ranks.__getitem__)
            heads[top] = head
            stretches += [(start, top, top), (top + 1, end, top)]
    return heads


@cache
def _rank(word: str) -> float:
    return random.Random(word).random()


def tree_similarities(sentences: Sequence[Sentence]) -> Floats:
    """The tree kernel of Collins and Duffy (2001), on relations and parts of speech without the words."""
    trees = list(map(_Tree, sentences))
    shared = np.zeros((len(trees), len(trees)))
    for row, first in enumerate(trees):
        report("Comparing trees", row / len(trees))
        shared[row, : row + 1] = shared[: row + 1, row] = [
            first.shared_fragments(second) for second in trees[: row + 1]
        ]
    return np.asarray(shared / np.sqrt(np.outer(np.diag(shared), np.diag(shared))))


class _Tree:
    def __init__(self, sentence: Sentence) -> None:
        self._children = [
            [at for at, head in enumerate(sentence.heads) if head == word] for word in range(len(sentence.heads))
        ]
        self._rules = [
            (tags["upos"], *((child < word, sentence.tags[child]["deprel"]) for child in self._children[word]))
            for word, tags in enumerate(sentence.tags)
        ]
        self._by_rule = defaultdict(list)
        for word, rule in enumerate(self._rules):
            self._by_rule[rule].append(word)

    def shared_fragments(self, other: "_Tree") -> float:
        def rooted_at(own: int, their: int) -> float:
            if self._rules[own] != other._rules[their]:
                return 0
            count = _DECAY
            for children in zip(self._children[own], other._children[their], strict=True):
                count *= 1 + rooted_at(*children)
            return count

        return sum(
            rooted_at(own, their) for own, rule in enumerate(self._rules) for their in other._by_rule.get(rule, ())
        )
