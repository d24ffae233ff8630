import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np
from pydantic import PositiveInt

from interrolang.blocks import Bar, Block, Chart, Text
from interrolang.errors import MissingDetailError, NotFoundError
from interrolang.methods.passage import Passage
from interrolang.models.classifier import log_odds
from interrolang.operation import (
    NOT_IN_RESULTS,
    ClassName,
    Context,
    Mentions,
    RowItem,
    Scope,
    Suggestion,
    Top,
    suggestion,
)
from interrolang.phrasing import listing, quoted
from interrolang.words import Word, plain_form, split_words

from ..wording import sentences
from .common import NeuronNumber, Opening, sample_note, sampled

_WORDS_WEIGHED, _WORDS_WATCHED, _LEAST_SAMPLED = 600, 8000, 10
_PICTURED = 2


@dataclass(frozen=True)
class Neuron:
    layer: int
    neuron: int
    score: float


@dataclass(frozen=True)
class Ranked:
    texts: int
    class_: str | None
    neurons: list[Neuron]
    fall: float
    """In the mean log odds, when they are switched off."""
    fall_at_random: float


@dataclass(frozen=True)
class Exciting(RowItem):
    peak: float
    scores: list[tuple[Word, float]] = field(metadata=NOT_IN_RESULTS)


@dataclass(frozen=True)
class Excited:
    texts: int
    layer: int
    neuron: int
    words: dict[str, float]
    typical: float
    items: list[Exciting]


class Neurons(Opening[Ranked | Excited]):
    name = "neurons"
    purpose = "find the neurons that matter, or what excites one"
    examples = ["Which neurons matter for id 8?"]
    scope = Scope.ANY

    class_: ClassName = None
    layer: PositiveInt | None = None
    neuron: NeuronNumber | None = None
    top: Top = 10

    def run(self, context: Context) -> Ranked | Excited:
        context.workspace.anatomy.check(self.layer, neuron=self.neuron)
        if self.neuron is None and context.workspace.model.has_head:
            return self._ranked(context)
        if self.neuron is None or self.layer is None:
            raise MissingDetailError(
                "Which neuron, in which layer? Say, for example: what excites neuron 12 in layer 2?"
            )
        return self._excited(self.layer, self.neuron, context)

    def _ranked(self, context: Context) -> Ranked:
        from interrolang.methods.inside.ablation import gate_slopes, ranked_parts, without

        anatomy, model = context.workspace.anatomy, context.workspace.model
        texts = [row.texts for row in sampled(context, _WORDS_WEIGHED, _LEAST_SAMPLED)]
        whole = model.probabilities(texts)
        targets = [model.classes.index(self.class_) if self.class_ else int(row.argmax()) for row in whole]
        slopes = gate_slopes(anatomy, "neuron", texts, targets, of_loss=False).mean(axis=0)
        parts = [part for part in ranked_parts("neuron", slopes) if self.layer in (None, part.layer + 1)]
        top, others = parts[: self.top], random.Random(0).sample(parts, min(self.top, len(parts)))
        fall, at_random = (
            fmean(
                float(log_odds(a, at) - log_odds(b, at))
                for a, b, at in zip(whole, without(anatomy, texts, some), targets, strict=True)
            )
            for some in (top, others)
        )
        neurons = [Neuron(part.layer + 1, part.index, float(slopes[part.layer, part.index])) for part in top]
        return Ranked(
            len(texts), model.classes[targets[0]] if len(set(targets)) == 1 else None, neurons, fall, at_random
        )

    def _excited(self, layer: int, neuron: int, context: Context) -> Excited:
        from interrolang.methods.attribution.by_word import token_shares
        from interrolang.methods.inside.ablation import Part
        from interrolang.methods.inside.activations import activations_in

        anatomy, items, by_word = context.workspace.anatomy, [], defaultdict(list)
        rows = [row for row in sampled(context, _WORDS_WATCHED, _LEAST_SAMPLED) if split_words(row.texts)]
        if not rows:
            raise NotFoundError("These texts have no words.")
        for row, by_token in zip(
            rows, activations_in(anatomy, [row.texts for row in rows], Part("neuron", layer - 1, neuron)), strict=True
        ):
            passage = Passage.of(anatomy.model, row.texts)
            pieces = token_shares(passage, anatomy.model.tokens(row.texts)) > 0
            peaks = np.where(pieces, by_token[: pieces.shape[1]], by_token.min()).max(axis=1).tolist()
            items.append(
                Exciting(
                    row, max(peaks), [(word, max(peak, 0)) for word, peak in zip(passage.words, peaks, strict=True)]
                )
            )
            for word, peak in zip(passage.words, peaks, strict=True):
                by_word[plain_form(word.text)].append(peak)
        means = {word: fmean(peaks) for word, peaks in by_word.items()}
        top = {word: means[word] for word in sorted(means, key=lambda word: -means[word])[: self.top]}
        return Excited(
            len(rows),
            layer,
            neuron,
            top,
            median(means.values()),
            sorted(items, key=lambda item: -item.peak)[: self.top],
        )

    def describe(self, result: Ranked | Excited, context: Context) -> Iterator[Block]:
        if isinstance(result, Ranked):
            first = result.neurons[0]
            yield Text(
                f"In {context.subject}, neuron {first.neuron} of layer {first.layer} adds most to"
                f" {result.class_ or 'the prediction'}. Switching off the top {len(result.neurons)} lowers its log"
                f" odds by {result.fall:z.2f}; as a control, as many random neurons move them by"
                f" {abs(result.fall_at_random):.2f}."
            )
            yield Chart(
                "Estimated effect on the log odds",
                [Bar(f"layer {n.layer}, neuron {n.neuron}", n.score, f"{n.score:+.2f}") for n in result.neurons],
            )
        else:
            yield Text(
                f"Neuron {result.neuron} of layer {result.layer} is excited most by"
                f" {listing(map(quoted, list(result.words)[:3]))}, up to {max(result.words.values()):.2f}. As a"
                f" control, the median word gives {result.typical:z.2f}."
            )
            yield Chart("Mean activation", [Bar(word, value, f"{value:.2f}") for word, value in result.words.items()])
            for item in result.items[:_PICTURED]:
                yield Text(f"In {item.row.name}, it reaches {item.peak:.2f}:", aside=True)
                yield context.picture(item.row, item.scores)
        yield Text(
            sentences(
                "These are the feed-forward neurons, counted from 0. Few stand for just one thing.",
                sample_note(result.texts, context),
            ),
            aside=True,
        )

    def mentions(self, result: Ranked | Excited, context: Context) -> Mentions:
        return Mentions(listed=[item.row for item in result.items[:_PICTURED]] if isinstance(result, Excited) else ())

    def suggest(self, result: Ranked | Excited, context: Context) -> Iterator[Suggestion]:
        one = result.neurons[0] if isinstance(result, Ranked) else result
        if isinstance(result, Ranked):
            yield suggestion(
                f"What excites neuron {one.neuron} of layer {one.layer}?",
                None,
                "neurons",
                layer=one.layer,
                neuron=one.neuron,
            )
        yield suggestion("Put that neuron into words", None, "textualize", layer=one.layer, neuron=one.neuron)
