"""The amnesic kind of `probe`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Table, Text
from interrolang.operation import Context
from interrolang.phrasing import counted, percent

from ..sampling import first_holding
from .common import by_layer
from .probe_targets import Target

_WORDS_TESTED, _LEAST_TESTED = 1800, 12


@dataclass(frozen=True)
class Erased:
    layer: int
    directions: int
    probe_before: float
    probe_after: float
    changed: float
    changed_at_random: float


@dataclass(frozen=True)
class Amnesia:
    target: str
    texts: int
    layers: list[Erased]

    def blocks(self) -> Iterator[Block]:
        most = max(self.layers, key=lambda own: own.changed - own.changed_at_random)
        yield Text(
            f"Erasing {self.target} matters most in layer {most.layer}: {percent(most.changed)} of"
            f" {counted(self.texts, 'prediction')} change. As a control, erasing as many random directions"
            f" ({most.directions}) changes {percent(most.changed_at_random)}."
        )
        lines = {
            "erased": [own.changed for own in self.layers],
            "control: random": [own.changed_at_random for own in self.layers],
        }
        yield by_layer(
            f"Erasing {self.target}", "Share of predictions changed", lines, [own.layer for own in self.layers]
        )
        rows = [
            (str(e.layer), *map(percent, (e.probe_before, e.probe_after, e.changed, e.changed_at_random)))
            for e in self.layers
        ]
        yield Table(["Layer", "Probe before", "Probe after", "Predictions changed", "Control"], rows)
        yield Text(
            "I hold every token's state at its mean along the directions in which the property's groups differ. Later"
            " layers may rebuild the property, and whatever goes along with it is erased too.",
            aside=True,
        )


def forget(target: Target, layers: Sequence[int], context: Context) -> Amnesia:
    anatomy, model = context.workspace.anatomy, context.workspace.model
    model.require_head()
    from interrolang.methods.inside.amnesia import Eraser
    from interrolang.methods.inside.probing import folds, probe_accuracies

    ((learned, _),) = splits = folds(target.groups, every=False)
    seen = {group for group, is_learned in zip(target.groups, learned, strict=True) if is_learned}
    unseen = [
        context.rows[at]
        for at in np.random.default_rng(0).permutation(len(context.rows))
        if context.rows[at].texts not in seen
    ]
    texts = [row.texts for row in first_holding(unseen or context.rows, _WORDS_TESTED, _LEAST_TESTED)]
    before, results = model.probabilities(texts).argmax(axis=1), []
    for layer in layers:
        views = target.views(layer)
        eraser = Eraser.of([view[learned] for view in views], target.labels[learned])
        probed = [
            probe_accuracies(states, [target.labels], splits)[0] for states in (views[0], eraser.applied(views[0]))
        ]
        changed = [
            float(np.mean(own.probabilities(anatomy, layer, texts).argmax(axis=1) != before))
            for own in (eraser, eraser.at_random())
        ]
        results.append(Erased(layer, len(eraser.directions), *probed, *changed))
    return Amnesia(target.name, len(texts), results)
