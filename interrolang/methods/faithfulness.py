"""Tests attribution methods by deleting, and by keeping only, the words that they rank first (DeYoung et al. 2020)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from interrolang.methods.attribution.scoring import Method
from interrolang.methods.passage import Passage
from interrolang.models.classifier import Floats

SHARES = (0.1, 0.2, 0.3)
_RANDOM_ORDERS = 8


@dataclass(frozen=True)
class Faith:
    comprehensiveness: float
    """The fall in the predicted class's probability without the top words. Higher is better."""
    sufficiency: float
    """Its fall with only those words. Lower is better."""


def faith_of(passage: Passage, scores: Floats) -> Faith:
    target = passage.predicted
    whole = passage.model.probabilities([passage.original])[0, target]
    masks = np.array([passage.mask_of(_top(scores, share)) for share in SHARES])
    deleted, kept = whole - passage.try_out(np.concatenate([~masks, masks]))[:, target].reshape(2, -1).mean(axis=1)
    return Faith(float(deleted), float(kept))


def faith_of_chance(passage: Passage) -> Faith:
    chance = np.random.default_rng(0)
    return mean_faith([faith_of(passage, chance.random(len(passage))) for _ in range(_RANDOM_ORDERS)])


def mean_faith(faiths: Sequence[Faith]) -> Faith:
    return Faith(*np.mean([(faith.comprehensiveness, faith.sufficiency) for faith in faiths], axis=0).tolist())


def overlaps(by_method: Mapping[Method, Floats]) -> dict[tuple[Method, Method], float]:
    """For each two methods, the share of their top words that they have in common."""
    tops = {method: set(_top(scores, SHARES[-1])) for method, scores in by_method.items()}
    return {(one, other): len(tops[one] & tops[other]) / len(tops[one]) for one, other in combinations(tops, 2)}


def _top(scores: Floats, share: float) -> list[int]:
    return [int(at) for at in np.argsort(-scores, kind="stable")[: max(1, round(share * len(scores)))]]
