"""What excites a neuron: words in real texts, words alone, and an input that is made for it (Bäumel et al. 2023)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from interrolang.errors import NotFoundError
from interrolang.methods.inside.ablation import Part, ranked_parts
from interrolang.models.anatomy import Anatomy
from interrolang.models.classifier import Floats, tracked
from interrolang.models.transformer import Inputs
from interrolang.phrasing import quoted
from interrolang.progress import report
from interrolang.words import Texts

WORDS_TRIED = 3000
_STEPS, _STEP_SIZE = 100, 0.2


def activations_in(anatomy: Anatomy, texts: Sequence[Texts], neuron: Part) -> list[NDArray[Any]]:
    """For each text, by token. Padding may follow."""

    def read(network: Any, inputs: Inputs) -> Tensor:
        seen: list[Tensor] = []
        with anatomy.part(neuron.layer, anatomy.paths.neurons_out).register_forward_pre_hook(
            lambda _, x: seen.append(x[0])
        ):
            anatomy.base(**inputs)
        return seen[0][..., neuron.index].clone()

    batches = tracked(anatomy.model.each_batch(texts, read, every_token=True), len(texts), "Watching the neuron")
    by_position = {at: row for positions, batch in batches for at, row in zip(positions, batch, strict=True)}
    return [by_position[at] for at in range(len(texts))]


class LoneWords:
    """Single tokens between the start and the end token, as real words or as free vectors."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy, self._model = anatomy, anatomy.model
        self.embeddings: Tensor = anatomy.base.get_input_embeddings().weight
        start, *_, end = self._model.tokens(("a",)).encoding["input_ids"]
        self._frame = self.embeddings[[start, end]]
        self.words = self._model.whole_words()
        self.tried = list(self.words)[:WORDS_TRIED]

    def id_of(self, word: str) -> int:
        ids = {text: id for id, text in reversed(self.words.items())}
        if (id := ids.get(word, ids.get(word.lower()))) is None:
            raise NotFoundError(f"{quoted(word)} is not one token for this model. Try a commoner word.")
        return id

    @cached_property
    def activations(self) -> NDArray[np.float16]:
        """By tried word, layer and neuron."""
        rows = []
        for start in range(0, len(self.tried), 300):
            report("Trying words alone", start / len(self.tried))
            with torch.inference_mode():
                rows.append(self.excite(self.embeddings[self.tried[start : start + 300]]).half().cpu().numpy())
        return np.concatenate(rows)

    def excite(self, vectors: Tensor) -> Tensor:
        """The activations by vector, layer and neuron."""
        return self._anatomy.activate(self._drives(vectors, len(self._anatomy.layers)))

    def _drives(self, vectors: Tensor, layers: int) -> Tensor:
        """What the neurons of the first layers get, before their activation function."""
        anatomy, seen = self._anatomy, list[Tensor]()
        framed = torch.stack([self._frame[0].expand_as(vectors), vectors, self._frame[1].expand_as(vectors)], 1)
        with self._model.opened(every_token=True):
            states = anatomy.base.embeddings(input_ids=None, inputs_embeds=framed)
            for layer in range(layers):
                neurons = anatomy.part(layer, anatomy.paths.neurons_in)
                with neurons.register_forward_hook(lambda _, __, drives: seen.append(drives[:, 1])):
                    states = anatomy.layers[layer](states)
        return torch.stack(seen, 1)

    def most_active(self, id: int, count: int) -> list[Part]:
        """Relative to the most that any tried word gets out of each neuron."""
        with torch.inference_mode():
            own = self.excite(self.embeddings[[id]])[0].cpu().numpy()
        return ranked_parts(
            "neuron", own / np.maximum(self.activations.max(axis=0), np.maximum(own, 0.1)) + 1e-3 * own
        )[:count]

    def optimised(self, neurons: Sequence[Part]) -> tuple[Tensor, float]:
        """By gradient ascent from a random vector: the best input found, and the neurons' mean activation by it."""
        layers, indices = [part.layer for part in neurons], [part.index for part in neurons]
        spread = float(self.embeddings.std())
        vector = self.random_vectors(1).requires_grad_()
        optimizer, best = torch.optim.Adam([vector], _STEP_SIZE * spread, maximize=True), (vector.detach(), -np.inf)
        for step in range(_STEPS):
            report("Making an input for the neurons", step / _STEPS)
            with torch.enable_grad():
                # The activation itself is flat where a neuron is silent, and the ascent would stall there.
                drives = self._drives(vector, max(layers) + 1)[0, layers, indices]
                (vector.grad,) = torch.autograd.grad(drives.mean(), vector)
            activation = float(self._anatomy.activate(drives.detach()).mean())
            best = max(best, (vector.detach().clone(), activation), key=lambda pair: pair[1])
            optimizer.step()
        return best[0][0], best[1]

    def random_vectors(self, count: int) -> Tensor:
        noise = torch.randn(count, self.embeddings.shape[1], generator=torch.Generator().manual_seed(0))
        return noise.to(self.embeddings.device) * self.embeddings.std()

    def cosines(self, vector: Tensor) -> Floats:
        """With each of `words`."""
        return torch.cosine_similarity(self.embeddings[list(self.words)], vector[None]).cpu().double().numpy()
