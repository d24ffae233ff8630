"""Switching off heads, layers and neurons, and ranking the heads (Michel et al. 2019)."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from interrolang.models.anatomy import Anatomy
from interrolang.models.classifier import Floats
from interrolang.progress import report
from interrolang.words import Texts

Kind = Literal["layer", "head", "neuron"]


@dataclass(frozen=True)
class Part:
    """All count from 0."""

    kind: Kind
    layer: int
    index: int = 0


def without(anatomy: Anatomy, texts: Sequence[Texts], parts: Sequence[Part]) -> Floats:
    """The probabilities when these heads and neurons give zero, and these layers pass their input on."""
    masks: dict[Any, Tensor] = {}
    for part in (part for part in parts if part.kind != "layer"):
        module, width = _reader(anatomy, part.kind, part.layer)
        mask = masks.setdefault(module, torch.ones(module.in_features, device=anatomy.model.device))
        mask[part.index * width : (part.index + 1) * width] = 0

    def hooks() -> list[Any]:
        skipped = [anatomy.layers[part.layer] for part in parts if part.kind == "layer"]
        return [
            *(_gated(module, mask) for module, mask in masks.items()),
            *(layer.register_forward_hook(lambda _, given, __: given[0]) for layer in skipped),
        ]

    return anatomy.probabilities(texts, hooks, "Running the model without some parts")


def gate_slopes(anatomy: Anatomy, kind: Kind, texts: Sequence[Texts], targets: Sequence[int], of_loss: bool) -> Floats:
    """By text, layer and part: to first order, what it adds to the target's log odds, or takes off the loss."""
    model, slopes = anatomy.model, []
    model.require_head()
    readers = [_reader(anatomy, kind, layer) for layer in range(len(anatomy.layers))]
    for done, (text, target) in enumerate(zip(texts, targets, strict=True)):
        report(f"Weighing the {kind}s", done / len(texts))
        module, width = readers[0]
        gates = torch.ones(len(readers), module.in_features // width, device=model.device, requires_grad=True)
        inputs = model.as_tensors([model.tokens(text).encoding])
        with model.opened() as network, torch.enable_grad(), ExitStack() as hooks:
            for (module, _), gate in zip(readers, gates.repeat_interleave(width, dim=1), strict=True):
                hooks.enter_context(_gated(module, gate))
            logits = network(**inputs).logits[0]
            rivals = logits if of_loss else logits[torch.arange(len(logits)) != target]
            (slope,) = torch.autograd.grad(logits[target] - rivals.logsumexp(0), gates)
        slopes.append(slope.cpu().numpy())
    return np.array(slopes, float)


def head_importance(anatomy: Anatomy, texts: Sequence[Texts], targets: Sequence[int]) -> Floats:
    """The mean size of the loss's slope, scaled to length 1 within each layer."""
    sizes = np.abs(gate_slopes(anatomy, "head", texts, targets, of_loss=True)).mean(axis=0)
    return np.asarray(sizes / np.maximum(np.linalg.norm(sizes, axis=1, keepdims=True), 1e-30))


def ranked_parts(kind: Kind, scores: Floats) -> list[Part]:
    """The highest first."""
    return [Part(kind, *divmod(at, scores.shape[1])) for at in np.argsort(-scores.ravel(), kind="stable").tolist()]


def _gated(module: Any, gate: Tensor) -> Any:
    return module.register_forward_pre_hook(lambda _, given: given[0] * gate)


def _reader(anatomy: Anatomy, kind: Kind, layer: int) -> tuple[Any, int]:
    """The module that reads all parts of this kind, and how many of its inputs are one part's."""
    module = anatomy.part(layer, anatomy.paths.heads_out if kind == "head" else anatomy.paths.neurons_out)
    return module, module.in_features // anatomy.heads if kind == "head" else 1
