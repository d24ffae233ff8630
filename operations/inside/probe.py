from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeInt

from interrolang.blocks import Block, Table, Text
from interrolang.errors import QueryError
from interrolang.operation import Context, Operation, Suggestion, suggestion
from interrolang.phrasing import counted, percent
from interrolang.progress import report
from interrolang.workspace import Workspace

from .amnesic import Amnesia, forget
from .common import by_layer
from .probe_targets import Target, names_trees, tag_named, tag_target, text_target
from .tree_probes import Rotated, TreeLayers, orthogonal, structural


@dataclass(frozen=True)
class Layer:
    layer: int
    accuracy: float
    control: float
    selectivity: float


@dataclass(frozen=True)
class Probed:
    target: str
    count: int
    unit: str
    baseline: float
    layers: list[Layer]

    def blocks(self) -> Iterator[Block]:
        best = max(self.layers, key=lambda own: own.accuracy)
        yield Text(
            f"A linear probe reads {self.target} best from layer {best.layer}, with an accuracy of"
            f" {percent(best.accuracy)}. On the control task it gets {percent(best.control)}, so its selectivity is"
            f" {100 * best.selectivity:z.0f} points. Always naming the commonest answer gets {percent(self.baseline)}."
        )
        lines = {
            "the probe": [own.accuracy for own in self.layers],
            "control task": [own.control for own in self.layers],
        }
        yield by_layer(f"Probing for {self.target}", "Accuracy", lines, [own.layer for own in self.layers])
        rows = [
            (own.layer, percent(own.accuracy), percent(own.control), f"{100 * own.selectivity:z.0f}")
            for own in self.layers
        ]
        yield Table(["Layer", "Accuracy", "Control task", "Selectivity"], rows)
        control = (
            "each word type has a random label"
            if self.unit == "word"
            else "a text's label is drawn at random for its first content word"
        )
        yield Text(
            f"This rests on {counted(self.count, self.unit)}, and no probe is tested on what it learned from. In the"
            f" control task, {control}. That a layer holds a property does not mean that the model uses it.",
            aside=True,
        )


Result = Probed | Amnesia | TreeLayers | Rotated


class Probe(Operation[Result]):
    name = "probe"
    group = "Inside"
    purpose = "probe what the layers encode"
    examples = ["Probe the layers for the label"]
    needs_head = False

    kind: Literal["linear", "structural", "orthogonal", "amnesic"] | None = None
    layer: NonNegativeInt | None = None
    target: str | None = None

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        return workspace.model.has_states

    def run(self, context: Context) -> Result:
        layers = self._layers(context.workspace.hidden_states.layers)
        kind = self.kind or ("structural" if names_trees(self.target) else "linear")
        if (kind in ("structural", "orthogonal")) != names_trees(self.target) and self.target:
            raise QueryError(
                "Tree distance and depth are the targets of the structural and the orthogonal probe, and of no other."
            )
        if kind == "structural":
            return structural(layers, context)
        if kind == "orthogonal":
            return orthogonal(layers[len(layers) // 2], context)
        tag = tag_named(self.target, context)
        if not tag or kind == "amnesic":
            context.require_rows()
        target = tag_target(tag, context) if tag else text_target(self.target, context)
        return forget(target, layers, context) if kind == "amnesic" else _probed(target, layers)

    def needs_rows(self) -> bool:
        return False

    def _layers(self, count: int) -> list[int]:
        if self.layer is not None and self.layer > count:
            raise QueryError(f"There is no layer {self.layer}. This model's layers run from 1 to {count}.")
        return list(range(count + 1)) if self.layer is None else [self.layer]

    def describe(self, result: Result, context: Context) -> Iterator[Block]:
        return result.blocks()

    def suggest(self, result: Result, context: Context) -> Iterator[Suggestion]:
        model = context.workspace.model
        if isinstance(result, Probed) and model.has_head and model.can_be_opened and context.rows:
            target = {"target": self.target} if self.target else {}
            yield suggestion(
                "Does the model use that? Erase it and see", context.same_texts, "probe", kind="amnesic", **target
            )


def _probed(target: Target, layers: Sequence[int]) -> Probed:
    from interrolang.methods.inside.probing import control_labels, folds, probe_accuracies

    tasks = [target.labels, control_labels(target.word_types, target.labels)]
    splits, scores = folds(target.groups, every=target.unit == "text"), list[Layer]()
    for layer in layers:
        report(f"Probing layer {layer}", len(scores) / len(layers))
        accuracy, control = probe_accuracies(target.views(layer)[0], tasks, splits)
        scores.append(Layer(layer, accuracy, control, accuracy - control))
    return Probed(
        target.name, len(target.labels), target.unit, max(Counter(target.labels).values()) / len(target.labels), scores
    )
