"""The default method: each word's mean effect when deleted, corrected by a search for what really hurts most."""

from contextlib import suppress
from math import ceil

import numpy as np

from interrolang.errors import UnsupportedError
from interrolang.methods.attribution.sampling import lime
from interrolang.methods.passage import Passage
from interrolang.models.classifier import Floats, log_odds

_LONG = 40
_LEAST_SAMPLES, _SAMPLES_A_WORD = 64, 5
_SEARCHED_SHARE = 0.3
_MOST_GROUPS = 30
_BEAM = 2
_CANDIDATES = 8
_GIVEN_UP = 0.02
_LOG_ODDS_WEIGHT = 0.02
_WORTH_REORDERING = 0.03
_TIE_BREAK = 1e-5

_Order = tuple[int, ...]


def erasure(passage: Passage, target: int) -> Floats:
    from scipy.optimize import isotonic_regression

    effects = mean_effects(passage, target)
    ranked = np.argsort(-effects, kind="stable").tolist()
    size = ceil(len(ranked) / _MOST_GROUPS)
    groups = [ranked[start : start + size] for start in range(0, len(ranked), size)]
    first = [word for group in _most_harmful(passage, target, groups) for word in groups[group]]
    if first == ranked[: len(first)]:
        return effects
    order = list(dict.fromkeys([*first, *ranked]))
    scores = np.empty(len(order))
    # The nearest scores that put the words in this order.
    scores[order] = isotonic_regression(effects[order], increasing=False).x - _TIE_BREAK * np.arange(len(order))
    return scores


def mean_effects(passage: Passage, target: int) -> Floats:
    """Sampling needs more variants than there are words, so a long text goes by gradients where it can."""
    if len(passage) > _LONG and passage.model.has_gradients:
        from interrolang.methods.attribution.masking import masking_effects

        with suppress(UnsupportedError):
            return masking_effects(passage, target)
    return lime(passage, target, max(_LEAST_SAMPLES, _SAMPLES_A_WORD * len(passage)))


def _most_harmful(passage: Passage, target: int, groups: list[list[int]]) -> _Order:
    """A beam search for the order in which to delete groups of words, so that the probability falls soonest."""
    leans: dict[frozenset[int], float] = {}

    def measure(orders: list[_Order]) -> None:
        new = [deleted for deleted in dict.fromkeys(map(frozenset, orders)) if deleted not in leans]
        masks = [~passage.mask_of(word for group in deleted for word in groups[group]) for deleted in new]
        leans.update(zip(new, log_odds(passage.try_out(np.array(masks), rough=True), target), strict=True))

    def probability(order: _Order) -> float:
        return float(1 / (1 + np.exp(-leans[frozenset(order)])))

    def cost(order: _Order) -> float:
        """The log odds show the way while the probability is still stuck near 1."""
        starts = [order[:size] for size in range(1, len(order) + 1)]
        return sum(probability(start) + _LOG_ODDS_WEIGHT * leans[frozenset(start)] for start in starts)

    steps = ceil(_SEARCHED_SHARE * len(groups))
    plain = tuple(range(steps))
    measure([plain[:size] for size in range(1, steps + 1)])
    if probability(plain[: ceil(steps / 3)]) < _GIVEN_UP:
        return plain
    beam: list[_Order] = [()]
    for _ in range(steps):
        tried = 1 if beam[0] and probability(beam[0]) < _GIVEN_UP else _CANDIDATES
        longer = [(*order, g) for order in beam for g in [g for g in range(len(groups)) if g not in order][:tried]]
        measure(longer)
        distinct = {frozenset(order): order for order in sorted(longer, key=cost, reverse=True)}
        beam = sorted(distinct.values(), key=cost)[:_BEAM]
    return beam[0] if cost(plain) - cost(beam[0]) > _WORTH_REORDERING * steps else plain
