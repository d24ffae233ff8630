from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from interrolang.blocks import Bar, Block, Chart, Text
from interrolang.errors import QueryError
from interrolang.operation import Context, Scope, Suggestion, Top, suggestion
from interrolang.phrasing import listing, quoted

from ..wording import sentences
from .common import NeuronNumber, Opening

_LISTED, _RANDOM_VECTORS = 5, 10
_CLEAR_OF_CHANCE = 1.75


@dataclass(frozen=True)
class Textualized:
    neurons: list[tuple[int, int]]
    """The layer and the number of each."""
    activation: float
    nearest: dict[str, float]
    """By cosine."""
    most_exciting: dict[str, float]
    random_cosine: float
    """Of a random vector with its nearest word."""
    word_cosine: float | None
    word_rank: int | None


class Textualize(Opening[Textualized]):
    name = "textualize"
    purpose = "put neurons into words"
    examples = ["Textualize neuron 12 of layer 2"]
    scope = Scope.NO_TEXTS

    layer: PositiveInt | None = None
    neuron: NeuronNumber | None = None
    word: str | None = None
    top: Top = 250

    def run(self, context: Context) -> Textualized:
        anatomy = context.workspace.anatomy
        anatomy.check(self.layer, neuron=self.neuron)
        if self.word and (self.layer or self.neuron is not None):
            raise QueryError("Name a word, for its group of neurons, or a single neuron, but not both.")
        from interrolang.methods.inside.ablation import Part

        lone, layer = context.workspace.lone_words, (self.layer or (len(anatomy.layers) + 1) // 2) - 1
        id = lone.id_of(self.word) if self.word else None
        if id is not None:
            parts = lone.most_active(id, self.top)
        else:
            strongest = int(lone.activations[:, layer].max(axis=0).argmax())
            parts = [Part("neuron", layer, strongest if self.neuron is None else self.neuron)]
        vector, activation = lone.optimised(parts)
        words, cosines = list(lone.words.values()), lone.cosines(vector)
        by_word = lone.activations[:, [part.layer for part in parts], [part.index for part in parts]].mean(
            axis=1, dtype=float
        )
        own = None if id is None else float(cosines[list(lone.words).index(id)])
        nearest, exciting = (
            {words[at]: float(own[at]) for at in np.argsort(-own)[:_LISTED]} for own in (cosines, by_word)
        )
        return Textualized(
            [(part.layer + 1, part.index) for part in parts],
            activation,
            nearest,
            exciting,
            float(np.mean([lone.cosines(other).max() for other in lone.random_vectors(_RANDOM_VECTORS)])),
            own,
            None if own is None else int((cosines > own).sum()) + 1,
        )

    def describe(self, result: Textualized, context: Context) -> Iterator[Block]:
        (layer, neuron), (word, cosine) = result.neurons[0], next(iter(result.nearest.items()))
        what = (
            f"the {len(result.neurons)} most active neurons of {quoted(self.word)}"
            if self.word
            else f"neuron {neuron} of layer {layer}"
        )
        rank = f"{quoted(self.word or '')} is number {result.word_rank:,} by nearness." if result.word_rank else ""
        lies = (
            "points towards a real word"
            if cosine > _CLEAR_OF_CHANCE * result.random_cosine
            else "lies far from every word"
        )
        yield Text(
            sentences(
                f"The input made for {what} {lies}:"
                f" the nearest is {quoted(word)}, with a cosine of {cosine:.2f}. As a control, a random vector has"
                f" {result.random_cosine:.2f} with its nearest.",
                rank,
                f"Of real words, {listing(map(quoted, list(result.most_exciting)[:3]))} excite"
                f" {'them' if self.word else 'it'} most.",
            )
        )
        nearest = {**result.nearest, "(control)": result.random_cosine}
        for title, values in (
            ("Cosine with the made input", nearest),
            ("Activation", {"(the made input)": result.activation, **result.most_exciting}),
        ):
            yield Chart(
                title,
                [Bar(name, value, f"{value:.2f}") for name, value in values.items()],
                1 if values is nearest else None,
            )
        chosen = "With no neuron named, I took the one of this layer that a word excites most." * (
            self.neuron is None and not self.word
        )
        tried = len(context.workspace.lone_words.tried)
        yield Text(
            sentences(
                "The input is one token, found by gradient ascent. Activations are of the vocabulary's first"
                f" {tried:,} words, each alone.",
                chosen,
            ),
            aside=True,
        )

    def suggest(self, result: Textualized, context: Context) -> Iterator[Suggestion]:
        word = next(iter(result.most_exciting))
        yield suggestion(f"Do the neurons of {quoted(word)} lead back to it?", None, "textualize", word=word)
