"""Scores by token from one or a few backward passes."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import ACT2CLS

from interrolang.models.embedded import EmbeddedText
from interrolang.progress import report

NOISY_COPIES = 24
NOISE = 0.5
"""As a share of the spread of the text's embeddings."""

_ACTIVATIONS: tuple[Any, ...] = tuple(
    {nn.GELU, *(kind[0] if isinstance(kind, tuple) else kind for kind in ACT2CLS.values())}
)
_LEAST_STEP = 1e-4


def gradient(text: EmbeddedText, target: int) -> Tensor:
    return _at_the_text(text, target).square().sum(dim=-1).sqrt()


def input_x_gradient(text: EmbeddedText, target: int) -> Tensor:
    return (_at_the_text(text, target) * text.real).sum(dim=-1)


def smoothgrad(text: EmbeddedText, target: int) -> Tensor:
    chance, total = torch.Generator().manual_seed(0), torch.zeros_like(text.real)
    scale = NOISE * text.real.std() * text.is_text[:, None]
    for done in range(0, NOISY_COPIES, text.batch_size):
        report("Averaging gradients over noisy copies", done / NOISY_COPIES)
        noise = torch.randn(min(text.batch_size, NOISY_COPIES - done), *text.real.shape, generator=chance)
        total += text.gradients(noise.to(scale.device) * scale, target, rough=True)[1].sum(dim=0)
    return (total / NOISY_COPIES).square().sum(dim=-1).sqrt()


def deeplift(text: EmbeddedText, target: int) -> Tensor:
    """The rescale rule at each activation function. Attention and layer norms pass their ordinary gradients."""
    with text.model.opened() as network, ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, _ACTIVATIONS):
                hooks.enter_context(module.register_forward_hook(_rescale))
        _, gradients = text.gradients(torch.stack([torch.zeros_like(text.real), text.to_blank]), target)
    return -(gradients[0] * text.to_blank).sum(dim=-1)


def _rescale(_: Any, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    """Keeps the output, and makes its gradient the slope between the text (first row) and the blank (second)."""
    before, after = inputs[0].detach(), output.detach()
    step = before[:1] - before[1:]
    moved = step.abs() > _LEAST_STEP
    slope = (after[:1] - after[1:]) / step.where(moved, 1)
    return torch.where(moved, after + slope * (inputs[0] - before), output)


def _at_the_text(text: EmbeddedText, target: int) -> Tensor:
    return text.gradients(torch.zeros_like(text.real)[None], target)[1][0]
