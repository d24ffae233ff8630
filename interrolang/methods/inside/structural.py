"""Probes for trees: the structural (Hewitt and Manning 2019) and the orthogonal (Limisiewicz and Mareček 2021)."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from interrolang.methods.inside.trees import distances_and_depths
from interrolang.models.hidden_states import States
from interrolang.progress import report

_RANK = 128
_BATCH_SIZE, _STEPS = 20, 700
_FREE = {"lr": 6e-4, "weight_decay": 5}
_ROTATED = {"lr": 6e-3, "weight_decay": 0}
_SPARSITY = 0.02
_SCORED_LENGTHS = range(5, 51)

Projection = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From word states to the spaces in which squared distances are tree distances, and squared lengths depths."""


@dataclass(frozen=True)
class Parsed:
    states: States
    heads: Sequence[int]
    is_mark: Sequence[bool]


@dataclass(frozen=True)
class TreeScores:
    distance: float
    depth: float
    """Both are Spearman correlations, averaged by sentence length and then over the lengths from 5 to 50."""
    edges: float
    """The share of the tree's edges in the minimum spanning tree (UUAS), without punctuation."""


class TreeProbe:
    """Learns from the states of one layer."""

    def __init__(self, sentences: Sequence[Parsed]) -> None:
        by_length = sorted(sentences, key=lambda sentence: len(sentence.heads))
        words = torch.from_numpy(np.concatenate([sentence.states for sentence in sentences])).float()
        self._mean, self._spread = words.mean(0), float(words.std(0).median()) or 1
        self._batches = [self._batch(by_length[at : at + _BATCH_SIZE]) for at in range(0, len(by_length), _BATCH_SIZE)]
        self.width = words.shape[1]
        self.rank = min(_RANK, self.width)

    def structural(self) -> Projection:
        """A free linear map for each task."""
        weights = (self._random(self.rank // 2 + self.rank // 4) * 0.1).requires_grad_()

        def project(states: Tensor) -> tuple[Tensor, Tensor]:
            both = self._scaled(states) @ weights
            return both[..., : self.rank // 2], both[..., self.rank // 2 :]

        self._fit(project, [{"params": [weights], **_FREE}])
        return project

    def orthogonal(self, given_scales: Tensor | None = None) -> tuple[Projection, Tensor]:
        """One rotation for both tasks, and for each a sparse scale of the dimensions, which can be given."""
        free = self._random(self.rank).requires_grad_()
        scales = torch.full((2, self.rank), 0.2, requires_grad=True) if given_scales is None else given_scales

        def project(states: Tensor) -> tuple[Tensor, Tensor]:
            rotated = self._scaled(states) @ torch.linalg.qr(free)[0]
            return rotated * scales[0], rotated * scales[1]

        groups: list[dict[str, object]] = [{"params": [free], **_ROTATED}]
        self._fit(
            project,
            groups + [{"params": [scales], **_ROTATED}] * scales.requires_grad,
            lambda: _SPARSITY * scales.abs().sum(),
        )
        return project, scales.detach()

    def _scaled(self, states: Tensor) -> Tensor:
        return (states.float() - self._mean) / self._spread

    def _random(self, columns: int) -> Tensor:
        return torch.randn(self.width, columns, generator=torch.Generator().manual_seed(0)).div(self.width**0.5)

    def _batch(self, sentences: Sequence[Parsed]) -> tuple[Tensor, ...]:
        size = len(sentences[-1].heads)
        distances, depths = torch.zeros(len(sentences), size, size), torch.full((len(sentences), size), -1.0)
        for at, sentence in enumerate(sentences):
            length = len(sentence.heads)
            distances[at, :length, :length], depths[at, :length] = map(
                torch.from_numpy, distances_and_depths(sentence.heads)
            )
        return pad_sequence([torch.from_numpy(s.states) for s in sentences], batch_first=True), distances, depths

    def _fit(
        self, project: Projection, groups: list[dict[str, object]], penalty: Callable[[], Tensor | float] = float
    ) -> None:
        optimizer, chance = torch.optim.AdamW(groups, fused=True), random.Random(0)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, _STEPS)
        for step in range(_STEPS):
            report("Fitting a probe for trees", step / _STEPS)
            states, distances, depths = chance.choice(self._batches)
            real = (depths >= 0).float()
            shares = real / real.sum(1, keepdim=True)
            with torch.enable_grad():
                guessed_distances, guessed_depths = _guesses(project(states))
                loss = ((guessed_distances - distances).abs() * shares[:, :, None] * shares[:, None]).sum()
                loss = (loss + ((guessed_depths - depths).abs() * shares).sum()) / len(states) + penalty()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()


def _guesses(projected: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    for_distance, for_depth = projected
    lengths = for_distance.square().sum(-1)
    return lengths[..., None] + lengths[..., None, :] - 2 * for_distance @ for_distance.mT, for_depth.square().sum(-1)


def tree_scores(project: Projection, sentences: Sequence[Parsed]) -> TreeScores:
    from scipy.sparse.csgraph import minimum_spanning_tree

    by_length, found, edges = defaultdict(list), 0, 0
    for sentence in sentences:
        with torch.no_grad():
            guessed_distances, guessed_depths = (
                x.numpy() for x in _guesses(project(torch.from_numpy(sentence.states)))
            )
        distances, depths = distances_and_depths(sentence.heads)
        if len(depths) in _SCORED_LENGTHS:
            by_length[len(depths)].append((_spearman(guessed_distances, distances), _spearman(guessed_depths, depths)))
        words = np.ix_(*[np.flatnonzero(np.logical_not(sentence.is_mark))] * 2)
        if distances[words].size > 1:
            tree = minimum_spanning_tree(np.maximum(guessed_distances[words], 1e-6)).nonzero()
            found, edges = found + int((distances[words][tree] == 1).sum()), edges + len(tree[0])
    distance, depth = np.mean([np.mean(own, axis=0) for own in by_length.values()] or [(0, 0)], axis=0).tolist()
    return TreeScores(distance, depth, found / max(edges, 1))


def _spearman(guessed: States, true: States) -> float:
    """The mean over rows."""
    from scipy.stats import rankdata

    first, second = (rankdata(np.atleast_2d(values), axis=1) - (values.shape[-1] + 1) / 2 for values in (guessed, true))
    spreads = np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    return float(np.mean((first * second).sum(axis=1) / np.maximum(spreads, 1e-12)))
