"""Estimates for all words at once what deleting each would do, from the gradient of the attention paid to it."""

from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor

from interrolang.errors import UnsupportedError
from interrolang.methods.attribution.by_word import token_shares
from interrolang.methods.passage import Passage
from interrolang.models.classifier import Floats, log_odds
from interrolang.models.speedups import eager_attention, precision
from interrolang.models.transformer import Encoding, TransformerClassifier, with_gradients
from interrolang.progress import report

_VARIANTS = 20
_REALLY_DELETED = 4
_LEAST_ATTENTION = 1e-5


def masking_effects(passage: Passage, target: int) -> Floats:
    """The mean over variants that keep from few to nearly all of the words, since one text alone can saturate."""
    model = with_gradients(passage.model)
    tokens, chance = model.tokens(passage.original), np.random.default_rng(0)
    shares = token_shares(passage, tokens)
    masks, totals, leans = np.zeros((_VARIANTS, len(passage)), bool), np.zeros(len(passage)), np.zeros(_VARIANTS)
    for done, kept in enumerate(masks):
        report("Testing which words the model relies on", done / _VARIANTS)
        size = ceil(len(passage) * (done + 0.5) / _VARIANTS)
        kept[np.argsort(masks.sum(axis=0) + 2.5 * chance.random(len(passage)))[:size]] = True
        stays = np.flatnonzero((kept @ shares > 0) | (shares.sum(axis=0) == 0))
        encoding = {key: [values[at] for at in stays] for key, values in tokens.encoding.items()}
        leans[done], by_token = key_effects(model, encoding, target)
        totals += kept * (shares[:, stays] @ by_token)
    effects: Floats = totals / np.maximum(masks.sum(axis=0), 1)
    # A word that decides alone can flatten every gradient. It shows in which variants lean its way.
    suspects = np.argsort(-((leans - leans.mean()) @ masks))[:_REALLY_DELETED]
    whole = log_odds(model.probabilities([passage.original]), target)
    falls = whole - log_odds(passage.try_out(~np.eye(len(passage), dtype=bool)[suspects], rough=True), target)
    effects[suspects] = np.where(falls > np.abs(effects[suspects]), falls, effects[suspects])
    return effects


def key_effects(model: TransformerClassifier, encoding: Encoding, target: int) -> tuple[float, Floats]:
    """The log odds and, by token, their fall to first order if all heads gave its attention to the other tokens."""
    inputs = model.as_tensors([encoding])
    with model.opened() as network, eager_attention(network), precision(network, rough=True), torch.enable_grad():
        layers, logits = _attention_weights(network, inputs)
    lean = logits[target] - torch.cat([logits[:target], logits[target + 1 :]]).logsumexp(dim=0)
    effects = torch.zeros(inputs["input_ids"].shape[1], device=model.device)
    for layer, gradient in zip(layers, torch.autograd.grad(lean, layers), strict=True):
        weights = layer.detach().float()
        flow = weights * gradient
        to_others = (weights.sum(dim=-1, keepdim=True) - weights).clamp_(min=_LEAST_ATTENTION)
        effects += (flow - weights * (flow.sum(dim=-1, keepdim=True) - flow) / to_others).sum(dim=(0, 1, 2))
    return float(lean.detach()), effects.cpu().double().numpy()


def _attention_weights(network: Any, inputs: dict[str, Tensor]) -> tuple[list[Tensor], Tensor]:
    two_parts = network.config.is_encoder_decoder
    table = (network.base_model.encoder if two_parts else network).get_input_embeddings()
    with table.register_forward_hook(lambda _, __, embeddings: embeddings.detach().requires_grad_()):
        output = network(**inputs, output_attentions=True)
    names = ("encoder_attentions", "cross_attentions") if two_parts else ("attentions",)
    weights = [layer for name in names for layer in getattr(output, name, None) or ()]
    length = inputs["input_ids"].shape[1]
    if not weights or not all(layer.requires_grad and layer.shape[-1] == length for layer in weights):
        raise UnsupportedError("This architecture does not give attention weights for its tokens.")
    return weights, output.logits[0].float()
