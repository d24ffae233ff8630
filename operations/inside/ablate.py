import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from interrolang.blocks import Bar, Block, Chart, Grid, Plot, Series, Table, Text
from interrolang.dataset.rows import Row
from interrolang.errors import MissingDetailError, QueryError
from interrolang.operation import Context, Scope, Suggestion, suggestion
from interrolang.phrasing import counted, percent

from ..wording import sentences
from .common import NeuronNumber, Opening, sample_note, sampled

if TYPE_CHECKING:
    from interrolang.methods.inside.ablation import Part

_WORDS_SAMPLED, _LEAST_SAMPLED = 2400, 12
_CONTROLS = 3
_SHARES = (0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_UNHARMED = 0.95


@dataclass(frozen=True)
class Effect:
    kept: float
    """The share of predictions that stay."""
    probability: float
    """The mean, of the class that the whole model predicts."""
    accuracy: float | None


@dataclass(frozen=True)
class Ablated:
    texts: int
    whole: Effect
    without: Effect
    controls: list[Effect]


@dataclass(frozen=True)
class Pruning:
    texts: int
    tested: int
    importance: list[list[float]]
    removed: list[int]
    by_rank: list[Effect]
    at_random: list[Effect]

    @property
    def spare(self) -> int:
        """The steps up to the first that does harm."""
        return next((at for at, effect in enumerate(self.by_rank) if effect.kept < _UNHARMED), len(self.by_rank))


class Ablate(Opening[Ablated | Pruning]):
    name = "ablate"
    purpose = "switch off parts of the model"
    examples = ["Which heads can be pruned?"]
    scope = Scope.ANY
    needs_head = True

    head: PositiveInt | None = None
    layer: PositiveInt | None = None
    neuron: NeuronNumber | None = None

    def run(self, context: Context) -> Ablated | Pruning:
        anatomy = context.workspace.anatomy
        anatomy.check(self.layer, self.head, self.neuron)
        from interrolang.methods.inside.ablation import Part

        rows, layers = sampled(context, _WORDS_SAMPLED, _LEAST_SAMPLED), range(len(anatomy.layers))
        if self.neuron is not None and self.head:
            raise QueryError("Name a head or a neuron, not both.")
        if self.neuron is not None and not self.layer:
            raise MissingDetailError(f"In which layer is neuron {self.neuron}?")
        if self.head:
            own = [self.layer - 1] if self.layer else layers
            alike, chosen = (
                [[Part("head", layer, head) for layer in own] for head in range(anatomy.heads)],
                self.head - 1,
            )
        elif self.layer and self.neuron is not None:
            alike, chosen = [[Part("neuron", self.layer - 1, at)] for at in range(anatomy.neurons)], self.neuron
        elif self.layer:
            alike, chosen = [[Part("layer", layer)] for layer in layers], self.layer - 1
        else:
            return _pruning(rows, context)
        parts = alike.pop(chosen)
        controls = random.Random(0).sample(alike, min(_CONTROLS, len(alike)))
        whole, without, *others = (_effect(rows, some, context) for some in ([], parts, *controls))
        return Ablated(len(rows), whole, without, others)

    def describe(self, result: Ablated | Pruning, context: Context) -> Iterator[Block]:
        yield from _describe_pruning(result) if isinstance(result, Pruning) else self._describe_one(result)
        if note := sample_note(result.texts, context):
            yield Text(note, aside=True)

    def _describe_one(self, result: Ablated) -> Iterator[Block]:
        kind = "head" if self.head else "layer" if self.neuron is None else "neuron"
        layer = f"layer {self.layer}" if self.layer else "every layer"
        part = layer if kind == "layer" else f"{kind} {self.head or self.neuron} of {layer}"
        changed = round((1 - result.without.kept) * result.texts)
        yield Text(
            f"Without {part}, the prediction changes for {changed:,} of {counted(result.texts, 'text')}, and its"
            f" {'mean ' * (result.texts > 1)}probability goes from {percent(result.whole.probability)} to"
            f" {percent(result.without.probability)}."
        )
        effects = {"the whole model": result.whole, f"without {part}": result.without}
        effects |= {f"control {at}: without another {kind}": own for at, own in enumerate(result.controls, 1)}
        yield Chart(
            "Probability of the original prediction",
            [Bar(n, e.probability, percent(e.probability)) for n, e in effects.items()],
            1,
        )
        if result.texts > 1:
            rows = [(n, percent(e.kept), "" if e.accuracy is None else percent(e.accuracy)) for n, e in effects.items()]
            yield Table(["", "Predictions kept", "Accuracy"], rows)

    def suggest(self, result: Ablated | Pruning, context: Context) -> Iterator[Suggestion]:
        if isinstance(result, Pruning):
            layer, head = (
                int(at) + 1 for at in np.unravel_index(np.argmax(result.importance), np.shape(result.importance))
            )
            yield suggestion(
                f"Switch off head {head} of layer {layer}", context.same_texts, "ablate", head=head, layer=layer
            )


def _effect(rows: Sequence[Row], parts: Sequence["Part"], context: Context) -> Effect:
    from interrolang.methods.inside.ablation import without

    model, texts = context.workspace.model, [row.texts for row in rows]
    whole = model.probabilities(texts)
    changed = without(context.workspace.anatomy, texts, parts) if parts else whole
    hits = [row.gold == model.classes[at] for row, at in zip(rows, changed.argmax(axis=1), strict=True) if row.gold]
    kept, own = changed.argmax(axis=1) == whole.argmax(axis=1), changed[np.arange(len(rows)), whole.argmax(axis=1)]
    return Effect(float(kept.mean()), float(own.mean()), float(np.mean(hits)) if hits else None)


def _pruning(rows: Sequence[Row], context: Context) -> Pruning:
    from interrolang.methods.inside.ablation import head_importance, ranked_parts

    model, third = context.workspace.model, len(rows) // 3
    ranked_on, tested = (rows[:third], rows[third:]) if third else (rows, rows)
    targets = [model.classes.index(row.gold or model.predict_one(row.texts).label) for row in ranked_on]
    importance = head_importance(context.workspace.anatomy, [row.texts for row in ranked_on], targets)
    least_first = ranked_parts("head", importance)[::-1]
    removed = sorted({round(share * len(least_first)) for share in _SHARES} - {0})
    orders = (least_first, random.Random(0).sample(least_first, len(least_first)))
    by_rank, at_random = ([_effect(tested, order[:count], context) for count in removed] for order in orders)
    return Pruning(len(rows), len(tested), importance.tolist(), removed, by_rank, at_random)


def _describe_pruning(result: Pruning) -> Iterator[Block]:
    layers, heads = np.shape(result.importance)
    at = max(result.spare - 1, 0)
    opening = (
        f"{result.removed[at]} of the {layers * heads} heads can go"
        if result.spare
        else f"Not even {counted(result.removed[at], 'head')} can go"
    )
    yield Text(
        f"{opening}: without the least important {result.removed[at]}, the model keeps"
        f" {percent(result.by_rank[at].kept)} of its predictions on {counted(result.tested, 'text')}. Without as many"
        f" random heads, it keeps {percent(result.at_random[at].kept)}."
    )
    series = [
        Series(
            name,
            [
                (0, 1),
                *((count / (layers * heads), own.kept) for count, own in zip(result.removed, effects, strict=True)),
            ],
            joined=True,
        )
        for name, effects in (("least important first", result.by_rank), ("control: at random", result.at_random))
    ]
    yield Plot("Pruning heads", series, ("Share of heads removed", "Share of predictions kept"))
    rows, columns = (
        [f"{kind} {at + 1}" for at in range(count)] for kind, count in (("layer", layers), ("head", heads))
    )
    yield Grid("Importance of each head, within its layer", rows, columns, result.importance)
    apart = "The heads were ranked on other texts than they were tested on." * (result.tested < result.texts)
    yield Text(sentences("A head's importance is how strongly the loss reacts to turning it down.", apart), aside=True)
