"""A model's layers, heads and neurons, and ways to run it with hooks on them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from torch import Tensor
from transformers.activations import ACT2FN

from interrolang.errors import QueryError, UnsupportedError
from interrolang.models.architectures import ARCHITECTURES
from interrolang.models.classifier import Classifier, Floats, tracked
from interrolang.models.transformer import Inputs, TransformerClassifier
from interrolang.words import Texts


class Anatomy:
    """Layers count from 0 here."""

    def __init__(self, model: Classifier) -> None:
        if not isinstance(model, TransformerClassifier):
            raise UnsupportedError(f"That needs to look inside a transformer, and {model.name} is none.")
        if not model.can_be_opened:
            raise UnsupportedError(
                f"That needs the layout of BERT, DistilBERT or RoBERTa, and {model.name} is of the type"
                f" {model.config.model_type}."
            )
        self.model, self.paths = model, ARCHITECTURES[model.config.model_type]
        with model.opened() as network:
            self.base = network.base_model
        self.layers: Sequence[Any] = list(self.base.get_submodule(self.paths.layers))
        self.activate: Callable[[Tensor], Tensor] = ACT2FN[getattr(model.config, self.paths.activation)]
        self.heads: int = model.config.num_attention_heads
        self.neurons: int = self.part(0, self.paths.neurons_out).in_features

    def part(self, layer: int, path: str) -> Any:
        return self.layers[layer].get_submodule(path)

    def check(self, layer: int | None = None, head: int | None = None, neuron: int | None = None) -> None:
        """Of numbers as users give them."""
        ranges = {
            "layer": (layer, 1, len(self.layers)),
            "head": (head, 1, self.heads),
            "neuron": (neuron, 0, self.neurons - 1),
        }
        for name, (number, first, last) in ranges.items():
            if number is not None and number > last:
                raise QueryError(f"There is no {name} {number}. This model's {name}s run from {first} to {last:,}.")

    def after_layer(self, layer: int, edit: Callable[[Tensor], Tensor]) -> Any:
        """A hook on what a layer gives, or with -1 on the embeddings. For use while the model is opened."""
        module = self.layers[layer] if layer >= 0 else self.base.embeddings
        return module.register_forward_hook(lambda _, __, states: edit(states))

    def probabilities(self, texts: Sequence[Texts], hooks: Callable[[], Sequence[Any]], doing: str) -> Floats:
        """With the hooks that `hooks` registers, which last for one batch at a time."""
        self.model.require_head()

        def read(network: Any, inputs: Inputs) -> Tensor:
            with ExitStack() as stack:
                for hook in hooks():
                    stack.enter_context(hook)
                logits: Tensor = network(**inputs).logits
            return logits.cpu().double().softmax(dim=-1)

        rows = np.empty((len(texts), len(self.model.classes)))
        for positions, batch in tracked(self.model.each_batch(texts, read), len(texts), doing):
            rows[list(positions)] = batch
        return rows
