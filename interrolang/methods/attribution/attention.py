"""How much the token that the head reads attends to each token, in the last layer."""

import torch
from torch import Tensor

from interrolang.errors import UnsupportedError
from interrolang.models.embedded import EmbeddedText
from interrolang.models.speedups import eager_attention


def attention(text: EmbeddedText, target: int) -> Tensor:
    inputs = text.model.as_tensors([text.tokens.encoding])
    with text.model.opened() as network, eager_attention(network), torch.inference_mode():
        output = network(**inputs, output_attentions=True)
        two_parts = network.config.is_encoder_decoder
    layers = getattr(output, "cross_attentions" if two_parts else "attentions", None)
    if not layers or layers[-1].shape[-1] != len(text.is_text):
        raise UnsupportedError("This architecture does not give attention weights for its tokens.")
    weights: Tensor = layers[-1][0].mean(dim=0)
    # Where no token sees a later one, only the last can sum up the text.
    return weights[-1 if two_parts or not weights.triu(1).any() else 0]
