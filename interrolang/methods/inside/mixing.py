"""Value zeroing (Mohebbi et al. 2023): how far each token's state moves when another's value vector is zero."""

from collections.abc import Callable, Sequence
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
        with model.opened(every_token=True), torch.inference_mode():
            moves_for = _zeroing_in(anatomy, layer, outputs)
        for start in range(0, size, at_once):
            report("Zeroing value vectors", (at + start / size) / len(layers))
            zeroed = slice(start, start + at_once)
            with model.opened(every_token=True), torch.inference_mode():
                distances[at, :, zeroed] = moves_for(zeroed).T.cpu().numpy()
    return np.asarray(distances / np.maximum(distances.sum(axis=-1, keepdims=True), 1e-30))


def _zeroing_in(anatomy: Anatomy, layer: int, outputs: Any) -> Callable[[slice], Tensor]:
    """Up to the activation, the layer is linear in the values but for the norm's scale. So that part runs once for
    each head of a zeroed token, and only the rest for each pair of tokens."""
    paths, heads = anatomy.paths, anatomy.heads
    before, after = (outputs.hidden_states[at][0] for at in (layer, layer + 1))
    weights = outputs.attentions[layer][0]
    out, norm, neurons_in = (
        anatomy.part(layer, path) for path in (paths.heads_out, paths.first_norm, paths.neurons_in)
    )
    values = anatomy.part(layer, paths.value)(before).unflatten(-1, (heads, -1))
    whole = out(torch.einsum("hij,jhd->ihd", weights, values).flatten(1)) + before

    def unscaled_inputs(states: Tensor) -> Tensor:
        inputs: Tensor = neurons_in((states - states.mean(-1, keepdim=True)) * norm.weight) - neurons_in.bias
        return inputs

    whole_inputs, offset = unscaled_inputs(whole), neurons_in(norm.bias)

    def distances(zeroed: slice) -> Tensor:
        sent = torch.einsum("jhd,ohd->jho", values[zeroed], out.weight.unflatten(-1, (heads, -1)))
        shares = weights[:, :, zeroed].permute(2, 1, 0)
        states = whole - shares @ sent
        scale = (states.var(-1, correction=0, keepdim=True) + norm.eps).rsqrt()
        inputs = torch.baddbmm(whole_inputs, shares, unscaled_inputs(sent), alpha=-1).mul_(scale).add_(offset)
        states = anatomy.part(layer, paths.neurons_out)(anatomy.activate(inputs)) + norm(states)
        # Equal to 1 - cosine, which float32 would round away for small moves.
        unit = torch.nn.functional.normalize
        return (unit(anatomy.part(layer, paths.second_norm)(states), dim=-1) - unit(after, dim=-1)).square().sum(-1) / 2

    return distances
