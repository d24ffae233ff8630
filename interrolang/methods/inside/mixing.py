"""Value zeroing (Mohebbi et al. 2023): how far each token's state moves when another's value vector is zero."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from interrolang.models.anatomy import Anatomy
from interrolang.models.classifier import Floats
from interrolang.models.speedups import eager_attention
from interrolang.progress import report
from interrolang.words import Texts


def value_zeroing(anatomy: Anatomy, texts: Texts, layers: Sequence[int]) -> Floats:
    """By layer, moved token and zeroed token. Each row sums to 1."""
    model = anatomy.model
    inputs = model.as_tensors([model.tokens(texts).encoding])
    with model.opened(every_token=True) as network, eager_attention(network), torch.inference_mode():
        outputs = anatomy.base(**inputs, output_attentions=True, output_hidden_states=True)
    size = inputs["input_ids"].shape[1]
    distances, at_once = np.empty((len(layers), size, size)), max(1, model.batch_tokens // size)
    for at, layer in enumerate(layers):
        for start in range(0, size, at_once):
            report("Zeroing value vectors", (at + start / size) / len(layers))
            zeroed = slice(start, start + at_once)
            with model.opened(every_token=True), torch.inference_mode():
                distances[at, :, zeroed] = _distances(anatomy, layer, outputs, zeroed).T.cpu().numpy()
    return np.asarray(distances / np.maximum(distances.sum(axis=-1, keepdims=True), 1e-30))


def _distances(anatomy: Anatomy, layer: int, outputs: Any, zeroed: slice) -> Tensor:
    """The attention's output is linear in the values, so only the feed-forward part has to run for each token."""
    paths, heads = anatomy.paths, anatomy.heads
    before, after, weights = (
        outputs.hidden_states[layer][0],
        outputs.hidden_states[layer + 1][0],
        outputs.attentions[layer][0],
    )
    values = anatomy.part(layer, paths.value)(before).unflatten(-1, (heads, -1))
    out = anatomy.part(layer, paths.heads_out)
    whole = out(torch.einsum("hij,jhd->ihd", weights, values).flatten(1)) + before
    sent = torch.einsum("jhd,ohd->jho", values[zeroed], out.weight.unflatten(-1, (heads, -1)))
    states = anatomy.part(layer, paths.first_norm)(whole - weights[:, :, zeroed].permute(2, 1, 0) @ sent)
    activations = anatomy.activate(anatomy.part(layer, paths.neurons_in)(states))
    states = anatomy.part(layer, paths.second_norm)(anatomy.part(layer, paths.neurons_out)(activations) + states)
    # Equal to 1 - cosine, which float32 would round away for small moves.
    unit = torch.nn.functional.normalize
    return (unit(states, dim=-1) - unit(after, dim=-1)).square().sum(-1) / 2
