"""Attention, and how it adds up over layers (Abnar and Zuidema 2020)."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from interrolang.models.anatomy import Anatomy
from interrolang.models.classifier import Floats
from interrolang.models.speedups import eager_attention
from interrolang.progress import report
from interrolang.words import Texts

HABITS = ("the same token", "the token before", "the token after", "the start token", "separators", "punctuation")
_WHOLE_FLOW = 1_000_000


def attention_weights(anatomy: Anatomy, texts: Texts) -> NDArray[np.float32]:
    """By layer, head, attending token and attended token."""
    model = anatomy.model
    inputs = model.as_tensors([model.tokens(texts).encoding])
    with model.opened(every_token=True) as network, eager_attention(network), torch.inference_mode():
        weights: NDArray[np.float32] = (
            torch.cat(anatomy.base(**inputs, output_attentions=True).attentions).cpu().numpy()
        )
    return weights


def with_residual(weights: NDArray[np.float32]) -> Floats:
    """By layer: the mean over the heads, half of which passes by on the residual connection."""
    return np.asarray((weights.mean(axis=1, dtype=float) + np.eye(weights.shape[-1])) / 2)


def rollout(by_layer: Floats) -> Floats:
    total = by_layer[0]
    for layer in by_layer[1:]:
        total = layer @ total
    return np.asarray(total)


def flow(by_layer: Floats) -> Floats:
    """The most that can flow from the first token at the top to each token of the input."""
    from scipy import sparse
    from scipy.sparse.csgraph import maximum_flow

    layers, size, _ = by_layer.shape
    capacities = sparse.block_diag([(layer * _WHOLE_FLOW).round().astype(np.int32) for layer in by_layer], "coo")
    nodes = (layers + 1) * size
    graph = sparse.csr_array((capacities.data, (capacities.row + size, capacities.col)), (nodes, nodes))
    flows = []
    for token in range(size):
        report("Tracing the flow", token / size)
        flows.append(maximum_flow(graph, layers * size, token).flow_value / _WHOLE_FLOW)
    return np.array(flows)


def head_habits(anatomy: Anatomy, sample: Sequence[Texts]) -> tuple[Floats, Floats]:
    """By layer, head and habit, the mean share of a word's attention. Also the shares under even attention."""
    shares, even = [], []
    for done, texts in enumerate(sample):
        report("Watching the heads", done / len(sample))
        tokens = anatomy.model.tokens(texts)
        size, added = len(tokens.fields), np.array([field is None for field in tokens.fields])
        is_mark = [
            field is not None and not any(map(str.isalnum, texts[field][slice(*span)]))
            for field, span in zip(tokens.fields, tokens.spans, strict=True)
        ]
        is_start = np.arange(size) == 0
        targets = np.stack(
            np.broadcast_arrays(*(np.eye(size, k=k) for k in (0, -1, 1)), is_start, added & ~is_start, is_mark)
        )
        if not added.all():
            shares.append(
                np.tensordot(attention_weights(anatomy, texts)[:, :, ~added], targets[:, ~added], ((2, 3), (1, 2)))
                / (~added).sum()
            )
            even.append(targets[:, ~added].mean(axis=(1, 2)))
    return np.mean(shares, axis=0), np.mean(even, axis=0)
