"""Skips the last layer's work on tokens that the head does not read."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class _Parts:
    """`layers` is a path from the base model, the next two from a layer, and the rest from its attention."""

    layers: str
    last_mixing: str
    attention: str
    projections: tuple[str, str, str]
    out: str | None = None


_BERT = _Parts("encoder.layer", "attention.output", "attention.self", ("query", "key", "value"))
_FIRST_TOKEN_HEADS = {
    **{f"{name}ForSequenceClassification": _BERT for name in ("Bert", "Electra", "Roberta", "XLMRoberta")},
    "DistilBertForSequenceClassification": _Parts(
        "transformer.layer", "sa_layer_norm", "attention", ("q_lin", "k_lin", "v_lin"), "out_lin"
    ),
}


def first_token_only(model: Any) -> AbstractContextManager[Any]:
    """While entered, the last layer's feed-forward part runs on the first token alone."""
    parts = _FIRST_TOKEN_HEADS.get(type(model).__name__)
    if parts is None or model.config.chunk_size_feed_forward:
        return nullcontext()
    module = model.base_model.get_submodule(parts.layers)[-1].get_submodule(parts.last_mixing)
    hook: AbstractContextManager[Any] = module.register_forward_hook(lambda _, __, states: states[:, :1])
    return hook


@contextmanager
def first_token_attends(model: Any, mask: Tensor) -> Iterator[None]:
    """Within `first_token_only`, the same for its attention, which then gives no weights and calls no inner hook."""
    parts = _FIRST_TOKEN_HEADS.get(type(model).__name__)
    if parts is None or getattr(model.config, "is_decoder", False):
        yield
        return
    attention = model.base_model.get_submodule(parts.layers)[-1].get_submodule(parts.attention)
    query, key, value = map(attention.get_submodule, parts.projections)
    heads = model.config.num_attention_heads

    def attend(states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, None]:
        # With one query, it is cheaper to carry it back through the keys' projection than to project every token.
        asking = torch.einsum("bhd,hdw->bhw", query(states[:, 0]).unflatten(1, (heads, -1)), _by_head(key, heads))
        scores = (asking @ states.mT * attention.scaling).masked_fill(mask[:, None] == 0, -torch.inf)
        mixed = torch.einsum("bhw,hdw->bhd", scores.softmax(dim=-1) @ states, _by_head(value, heads))
        output = (mixed.flatten(1) + value.bias)[:, None]
        return attention.get_submodule(parts.out)(output) if parts.out else output, None

    # An adapter or a quantised layer computes more than its weight says.
    if _is_plain(key) and _is_plain(value) and "forward" not in vars(attention):
        attention.forward = attend
    try:
        yield
    finally:
        if attention.forward is attend:
            del attention.forward


def _is_plain(layer: nn.Module) -> bool:
    return isinstance(layer, nn.Linear) and set(layer.state_dict()) == {"weight", "bias"}


def _by_head(layer: nn.Linear, heads: int) -> Tensor:
    return torch.unflatten(layer.weight, 0, (heads, -1))
