"""The structural and the orthogonal kind of `probe`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from interrolang.blocks import Bar, Block, Chart, Table, Text
from interrolang.dataset.treebank import Sentence
from interrolang.methods.inside.trees import control_heads
from interrolang.operation import Context
from interrolang.phrasing import percent

from .common import by_layer
from .probe_targets import States, read_sentences

if TYPE_CHECKING:
    from interrolang.methods.inside.structural import Parsed, TreeScores

_HELD_OUT = 5
_IN_USE = 0.1
_CONTROL = "The control task has trees without syntax, built from a random rank for each word type."


@dataclass(frozen=True)
class TreeLayer:
    layer: int
    scores: "TreeScores"
    control: "TreeScores"
    selectivity: float


@dataclass(frozen=True)
class TreeLayers:
    sentences: int
    layers: list[TreeLayer]

    def blocks(self) -> Iterator[Block]:
        best = max(self.layers, key=lambda own: own.scores.distance)
        yield Text(
            f"A structural probe finds the syntax tree best in layer {best.layer}: distances correlate at"
            f" {best.scores.distance:.2f} and depths at {best.scores.depth:.2f}, and {percent(best.scores.edges)} of"
            f" the edges are found. On the control task, distances correlate at {best.control.distance:.2f}, so its"
            f" selectivity is {best.selectivity:.2f}."
        )
        lines = {
            "tree distance": [own.scores.distance for own in self.layers],
            "tree depth": [own.scores.depth for own in self.layers],
            "control task: distance": [own.control.distance for own in self.layers],
        }
        yield by_layer("Probing for syntax trees", "Spearman correlation", lines, [own.layer for own in self.layers])
        rows = [
            (own.layer, *_cells(own.scores), f"{own.control.distance:.2f}", f"{own.selectivity:z.2f}")
            for own in self.layers
        ]
        yield Table(["Layer", "Distance", "Depth", "Edges", "Control task", "Selectivity"], rows)
        yield Text(f"A fifth of {self.sentences:,} sentences is held out for these figures. {_CONTROL}", aside=True)


@dataclass(frozen=True)
class Rotated:
    layer: int
    dimensions: dict[str, int]
    scores: dict[str, "TreeScores"]
    selectivity: float

    def blocks(self) -> Iterator[Block]:
        used, own = self.dimensions, next(iter(self.scores.values()))
        yield Text(
            f"After one rotation of layer {self.layer}, tree distance uses {used['distance']} dimensions and depth"
            f" uses {used['depth']}, of which they share {used['shared']}. Distances correlate at {own.distance:.2f},"
            f" with a selectivity of {self.selectivity:.2f} over the control task."
        )
        yield Chart("Dimensions in use", [Bar(name, count, str(count)) for name, count in used.items()])
        yield Table(
            ["Probe", "Distance", "Depth", "Edges"], [(name, *_cells(scores)) for name, scores in self.scores.items()]
        )
        transfer = (
            ""
            if len(self.scores) > 2
            else " To test transfer between languages, give a second --treebank and a multilingual model."
        )
        yield Text(
            f"A dimension is in use if its scale is at least {_IN_USE:.0%} of the largest. {_CONTROL}{transfer}",
            aside=True,
        )


def structural(layers: Sequence[int], context: Context) -> TreeLayers:
    from interrolang.methods.inside.structural import TreeProbe, tree_scores

    read, results = read_sentences(context.workspace.require_treebank(), context), []
    for layer in layers:
        splits = (_split(read, layer, is_control) for is_control in (False, True))
        real, control = (tree_scores(TreeProbe(learned).structural(), tested) for learned, tested in splits)
        results.append(TreeLayer(layer, real, control, real.distance - control.distance))
    return TreeLayers(len(read), results)


def orthogonal(layer: int, context: Context) -> Rotated:
    from interrolang.methods.inside.structural import TreeProbe, tree_scores

    first = context.workspace.require_treebank()
    read = read_sentences(first, context)
    (learned, tested), (control_learned, control_tested) = (
        _split(read, layer, is_control) for is_control in (False, True)
    )
    project, scales = TreeProbe(learned).orthogonal()
    real, control = (
        tree_scores(project, tested),
        tree_scores(TreeProbe(control_learned).orthogonal()[0], control_tested),
    )
    scores = {first.name: real, "control task": control}
    for other in context.workspace.treebanks[1:]:
        learned, tested = _split(read_sentences(other, context), layer, is_control=False)
        scores[f"{other.name}, same probe"] = tree_scores(project, tested)
        scores[f"{other.name}, own rotation"] = tree_scores(TreeProbe(learned).orthogonal(scales)[0], tested)
    distance, depth = scales.abs() >= _IN_USE * scales.abs().amax(dim=1, keepdim=True)
    used = {"distance": int(distance.sum()), "depth": int(depth.sum()), "shared": int((distance & depth).sum())}
    return Rotated(layer, used, scores, real.distance - control.distance)


def _split(
    read: Sequence[tuple[Sentence, States]], layer: int, is_control: bool
) -> tuple[list["Parsed"], list["Parsed"]]:
    from interrolang.methods.inside.structural import Parsed

    parsed = [
        Parsed(
            states[layer],
            control_heads(s.words) if is_control else s.heads,
            [tags["upos"] == "PUNCT" for tags in s.tags],
        )
        for s, states in read
    ]
    return parsed[len(parsed) // _HELD_OUT :], parsed[: len(parsed) // _HELD_OUT]


def _cells(scores: "TreeScores") -> tuple[str, str, str]:
    return f"{scores.distance:.2f}", f"{scores.depth:.2f}", percent(scores.edges)
