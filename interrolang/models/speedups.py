"""Ways to run a model in less time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

Model = TypeVar("Model", bound=nn.Module)

_TYPICAL_ROWS = 512
_NARROW = 128


def frozen_for_speed(model: Model, device: str) -> Model:
    """With AVX-512, sends the linear layers to oneDNN. Torch's default, MKL, has half its speed on AMD chips."""
    model.to(device).eval().requires_grad_(False)
    if device == "cpu" and _has_onednn():
        for module in model.modules():
            if type(module) is nn.Linear and module.weight.dtype == torch.float32:
                module.__class__ = _OneDnnLinear
    return model


@contextmanager
def precision(model: Any, rough: bool) -> Iterator[None]:
    """Rough is bfloat16, on CPUs where that is faster. It is for sampling and searching, never for a prediction."""
    if rough and model.device.type == "cpu" and has_fast_bfloat16():
        # Torch's fused attention is slow in bfloat16, above all backwards.
        with torch.autocast("cpu", torch.bfloat16), eager_attention(model):
            yield
    else:
        yield


@contextmanager
def eager_attention(model: Any) -> Iterator[None]:
    usual = model.config._attn_implementation
    model.set_attn_implementation("eager")
    try:
        yield
    finally:
        model.set_attn_implementation(usual)


def has_fast_bfloat16() -> bool:
    return _has_onednn() and bool(torch.cpu._is_avx512_bf16_supported())


def _has_onednn() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _product(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise(
        states.to(weight.dtype).contiguous(), weight, bias, "none", [], ""
    )
    return output


def _packed(weight: Tensor) -> Tensor:
    with torch.inference_mode(False):
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16().contiguous(), _TYPICAL_ROWS)
    return packed


class _OneDnnProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, layer: "_OneDnnLinear", rough: bool) -> Any:
        context.layer, context.rough = layer, rough
        return _product(states, *layer.rough_parameters) if rough else _product(states, layer.weight, layer.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        layer = context.layer
        return _product(gradients[0], layer.rough_transposed if context.rough else layer.weight.T), None, None


class _OneDnnLinear(nn.Linear):
    @cached_property
    def rough_parameters(self) -> tuple[Tensor, Tensor | None]:
        return _packed(self.weight), None if self.bias is None else self.bias.bfloat16()

    @cached_property
    def rough_transposed(self) -> Tensor:
        return _packed(self.weight.T)

    def forward(self, input: Tensor) -> Tensor:
        if input.dim() < 2 or not input.numel() or not input.is_cpu:
            return super().forward(input)
        # A narrow layer is a head: it costs little, and rounding its logits would lose the most.
        rough = torch.is_autocast_enabled("cpu") and self.out_features >= _NARROW
        output: Tensor = _OneDnnProduct.apply(input, self, rough)  # type: ignore[no-untyped-call]
        return output
