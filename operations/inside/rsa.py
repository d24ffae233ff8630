import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from interrolang.blocks import Block, Grid, Text
from interrolang.errors import NotFoundError, QueryError, UnsupportedError
from interrolang.operation import Context, Operation, Suggestion, suggestion
from interrolang.phrasing import counted, quoted
from interrolang.words import fold
from interrolang.workspace import Workspace

from .common import by_layer, sampled

_WORDS_SAMPLED, _LEAST_TEXTS, _MOST_TEXTS, _SENTENCES = 8000, 8, 400, 250
_VIEWS = {
    "syntax": "syntax syntactic tree trees parse kernel grammar",
    "gold labels": "label labels class classes",
    "word overlap": "word words overlap lexical",
    "the other model": "model other second baseline",
    "layers": "layer layers itself",
}


@dataclass(frozen=True)
class Agreement:
    texts: int
    with_: str
    correlations: list[list[float]]
    """By layer, and by the other view's layer if it has layers."""
    shuffled: list[list[float]]


class Rsa(Operation[Agreement]):
    name = "rsa"
    group = "Inside"
    purpose = "compare representations"
    examples = ["Run RSA between the layers"]
    needs_head = False

    with_: Annotated[str | None, Field(alias="with")] = None

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        return workspace.model.has_states

    def needs_rows(self) -> bool:
        return not set(fold(self.with_ or "").split()) & set(_VIEWS["syntax"].split())

    def run(self, context: Context) -> Agreement:
        workspace, states, view = context.workspace, context.workspace.hidden_states, self._view(context)
        from interrolang.methods.inside import similarity
        from interrolang.methods.inside.trees import tree_similarities

        if view == "syntax":
            sentences = [
                sentence for sentence in workspace.require_treebank().sentences if 5 <= len(sentence.words) <= 40
            ]
            sentences = random.Random(0).sample(sentences, min(_SENTENCES, len(sentences)))
            texts: list[tuple[str, ...]] = [(" ".join(sentence.words),) for sentence in sentences]
        else:
            labelled = set(context.labelled_rows()) if view == "gold labels" else None
            rows = [
                row for row in sampled(context, _WORDS_SAMPLED, 5 * _LEAST_TEXTS) if not labelled or row in labelled
            ][:_MOST_TEXTS]
            texts = [row.texts for row in rows]
        if len(set(texts)) < _LEAST_TEXTS:
            raise NotFoundError(f"That needs at least {_LEAST_TEXTS} different texts.")
        own = list(map(similarity.cosines, states.of_texts(texts).mean))
        match view:
            case "layers":
                others = own
            case "syntax":
                others = [tree_similarities(sentences)]
            case "gold labels":
                others = [np.equal.outer(*[np.array([str(row.gold) for row in rows])] * 2).astype(float)]
            case "word overlap":
                others = [similarity.word_overlaps(texts)]
            case _:
                others = list(map(similarity.cosines, workspace.other_hidden_states.of_texts(texts).mean))
        if not any(np.ptp(other[np.triu_indices(len(texts), 1)]) for other in others):
            raise NotFoundError(f"These texts do not differ in {view}, so there is nothing to correlate.")
        real, control = (similarity.agreements(own, views).tolist() for views in (others, similarity.shuffled(others)))
        return Agreement(len(texts), view, real, control)

    def _view(self, context: Context) -> str:
        said, other = fold(self.with_ or "layers"), context.workspace.other_model
        named = next((view for view, names in _VIEWS.items() if set(said.split()) & set(names.split())), None)
        view = named or ("the other model" if other and said in fold(other.name) else None)
        if view is None:
            raise QueryError(
                f"I cannot compare with {quoted(said)}. Choose layers, labels, words, syntax, or the other model if"
                " one is loaded."
            )
        if view == "the other model" and other is None:
            raise UnsupportedError("No second model is loaded. Start with --other-model NAME_OR_FOLDER.")
        return view

    def describe(self, result: Agreement, context: Context) -> Iterator[Block]:
        real, control = np.array(result.correlations), np.array(result.shuffled)
        layers, against = (
            range(len(real)),
            f"With the texts shuffled, as a control, it is at most {abs(control).max():.2f}.",
        )
        if real.shape[1] == 1:
            best = int(real.argmax())
            yield Text(
                f"Layer {best} agrees most with {result.with_} on which texts are alike, with a correlation of"
                f" {real.max():.2f}. {against}"
            )
            lines = {result.with_: real[:, 0].tolist(), "control: shuffled": control[:, 0].tolist()}
            yield by_layer(f"Agreement with {result.with_}", "Correlation", lines, layers)
        else:
            step = int(np.diag(real, 1).argmin())
            between = (
                f"The picture of the texts changes most from layer {step} to {step + 1}, which correlate at"
                f" {real[step, step + 1]:.2f}."
            )
            across = (
                f"The two models' last layers correlate at {real[-1, -1]:.2f}, and their embeddings at"
                f" {real[0, 0]:.2f}."
            )
            yield Text(f"{between if result.with_ == 'layers' else across} {against}")
            title = (
                "Agreement between layers"
                if result.with_ == "layers"
                else "This model's layers (rows) and the other's (columns)"
            )
            yield Grid(title, list(map(str, layers)), list(map(str, range(real.shape[1]))), result.correlations)
        source = (
            counted(result.texts, "sentence") + " of the treebank"
            if result.with_ == "syntax"
            else counted(result.texts, "text")
        )
        yield Text(
            f"The correlation is between similarities, over all pairs of {source}. Layer 0 is the embeddings.",
            aside=True,
        )

    def suggest(self, result: Agreement, context: Context) -> Iterator[Suggestion]:
        if context.workspace.data.has_gold:
            yield suggestion("Which layer groups the texts by label?", context.same_texts, "rsa", **{"with": "labels"})
        yield suggestion("Which layer groups them by their words?", context.same_texts, "rsa", **{"with": "words"})
