"""The fewest words of a text that still get its prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.methods.passage import Passage
from interrolang.methods.search import Goal
from interrolang.models.classifier import Floats
from interrolang.words import Word

_BEAM = 4
_CANDIDATES = 40
_MOST_GROWN = 5
_Kept = frozenset[int]


@dataclass(frozen=True)
class Reduction:
    kept: list[Word]
    is_least: bool
    """Whether every smaller set of words, but the empty one, was ruled out."""


def reduce_text(passage: Passage) -> Reduction:
    """Grows from single words, since short texts are cheap to try. Failing that, shrinks from the whole."""
    target = passage.predicted

    def leads(sets: Sequence[_Kept]) -> Floats:
        return -Goal(target).margins(passage.try_out(np.array([passage.mask_of(kept) for kept in sets])))

    alone = leads([frozenset([at]) for at in range(len(passage))])
    ranked: list[int] = np.argsort(-alone, kind="stable").tolist()
    sets, margins = [frozenset([at]) for at in ranked], alone[ranked]
    while margins.max() <= 0 and len(sets[0]) < min(_MOST_GROWN, len(passage)):
        beam = [sets[at] for at in np.argsort(-margins, kind="stable")[:_BEAM]]
        sets = list(dict.fromkeys(kept | {at} for kept in beam for at in ranked[:_CANDIDATES] if at not in kept))
        margins = leads(sets)
    best = sets[int(margins.argmax())]
    if margins.max() <= 0:
        best = frozenset(ranked)
        for dropped in _ever_smaller_runs(ranked[::-1]):
            if best & dropped and best - dropped and leads([best - dropped])[0] > 0:
                best -= dropped
    return Reduction([passage.words[at] for at in sorted(best)], len(best) <= 2)


def _ever_smaller_runs(words: Sequence[int]) -> Iterator[_Kept]:
    size = len(words)
    while size > 1:
        size = (size + 1) // 2
        yield from (frozenset(words[start : start + size]) for start in range(0, len(words), size))
