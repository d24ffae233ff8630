"""Ways to get the same float32 numbers in less time."""

import platform
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

Model = TypeVar("Model", bound=nn.Module)

# For heads that read the first token alone: the encoder's layers, and the last module of one that mixes tokens.
_FIRST_TOKEN_HEADS = {
    "BertForSequenceClassification": ("encoder.layer", "attention.output"),
    "DistilBertForSequenceClassification": ("transformer.layer", "sa_layer_norm"),
    "ElectraForSequenceClassification": ("encoder.layer", "attention.output"),
    "RobertaForSequenceClassification": ("encoder.layer", "attention.output"),
    "XLMRobertaForSequenceClassification": ("encoder.layer", "attention.output"),
}


def first_token_only(model: Any) -> AbstractContextManager[Any]:
    """While entered, the last layer's feed-forward part skips the tokens that the head will not read."""
    if type(model).__name__ not in _FIRST_TOKEN_HEADS or model.config.chunk_size_feed_forward:
        return nullcontext()
    layers, last_mixing = _FIRST_TOKEN_HEADS[type(model).__name__]
    module = model.base_model.get_submodule(layers)[-1].get_submodule(last_mixing)
    hook: AbstractContextManager[Any] = module.register_forward_hook(lambda _, __, states: states[:, :1])
    return hook


def frozen_for_speed(model: Model, device: str) -> Model:
    """On an x86 CPU, sends the linear layers to oneDNN. Torch's default, MKL, runs at half its speed on AMD chips."""
    model.to(device).eval().requires_grad_(False)
    if (
        device == "cpu"
        and platform.machine().lower() in ("x86_64", "amd64")
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    ):
        for module in model.modules():
            if type(module) is nn.Linear and module.weight.dtype == torch.float32:
                module.__class__ = _OneDnnLinear
    return model


class _OneDnnProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, bias: Tensor | None) -> Any:
        context.weight = weight
        return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        return (
            torch.ops.mkldnn._linear_pointwise(gradients[0].contiguous(), context.weight.T, None, "none", [], ""),
            None,
            None,
        )


class _OneDnnLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if input.dim() < 2 or not input.numel():
            return super().forward(input)
        output: Tensor = _OneDnnProduct.apply(input.contiguous(), self.weight, self.bias)  # type: ignore[no-untyped-call]
        return output
