"""LIME and Kernel SHAP: weights for the words, fitted to the log odds of variants with some of them deleted."""

from math import comb

import numpy as np

from interrolang.methods.passage import Masks, Passage
from interrolang.models.classifier import Floats, log_odds

_KERNEL_WIDTH = 0.25
_LEAST_SAMPLES, _SAMPLES_A_WORD = 256, 4


def sample_count(words: int) -> int:
    return max(_LEAST_SAMPLES, _SAMPLES_A_WORD * words)


def lime(passage: Passage, target: int, samples: int | None = None) -> Floats:
    """As in Ribeiro et al. (2016), every number of deleted words is as likely, and near variants count most."""
    count = len(passage)
    masks, weights = _design(np.ones(count + 1), samples or sample_count(count))
    weights *= lime_closeness(masks.mean(axis=1))
    weights /= weights.sum()
    values = log_odds(passage.try_out(masks, rough=True), target)
    return _fit(masks - weights @ masks, values - weights @ values, weights)


def lime_closeness(share_kept: Floats) -> Floats:
    cosine_distance = 1 - np.sqrt(share_kept)
    return np.asarray(np.exp(-((cosine_distance / _KERNEL_WIDTH) ** 2) / 2))


def shap(passage: Passage, target: int) -> Floats:
    """The scores sum to the change from the empty text to the whole one, and are exact for up to eight words."""
    count = len(passage)
    empty, whole = log_odds(passage.try_out(np.array([[False] * count, [True] * count])), target)
    even_share = (whole - empty) / count
    if count == 1:
        return np.array([even_share])
    sizes = np.arange(1, count)
    masks, weights = _design(np.pad(1 / (sizes * (count - sizes)), 1), sample_count(count))
    values = log_odds(passage.try_out(masks, rough=True), target) - empty - even_share * masks.sum(axis=1)
    return np.asarray(even_share + _fit(masks - masks.mean(axis=1, keepdims=True), values, weights / weights.sum()))


def _design(by_size: Floats, samples: int) -> tuple[Masks, Floats]:
    """Variants and their weights, where `by_size` is the symmetric total weight of those that keep 0, 1, 2… words."""
    count, chance = len(by_size) - 1, np.random.default_rng(0)
    if 2**count <= samples:
        masks = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
        return masks, np.array([by_size[size] / comb(count, size) for size in masks.sum(axis=1)])
    evenly = (np.arange(samples // 2) + 0.5) / (samples // 2)
    drawn = np.searchsorted(np.cumsum(by_size) / by_size.sum(), evenly / 2)
    used = np.zeros(count)
    masks = np.zeros((len(drawn), count), bool)
    # Taking the words that have had the fewest turns, and adding each variant's opposite, cancels much of the noise.
    for mask, size in zip(masks, drawn, strict=True):
        mask[np.argsort(used + 1.5 * chance.random(count))[:size]] = True
        used += mask
    return np.concatenate([masks, ~masks]), np.ones(2 * len(masks))


def _fit(features: Floats, values: Floats, weights: Floats) -> Floats:
    weighted = features.T * weights
    return np.asarray(np.linalg.lstsq(weighted @ features, weighted @ values, rcond=1e-9)[0])
