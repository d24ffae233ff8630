"""`learn` and `unlearn`, which differ only in the rows that they take."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from interrolang.blocks import Block, Table, Text
from interrolang.dataset.corrections import Correction, Corrections, key_of, lessons
from interrolang.dataset.rows import Row
from interrolang.errors import MissingDetailError, NotFoundError, UnsupportedError
from interrolang.models.classifier import Prediction
from interrolang.operation import (
    NOT_IN_RESULTS,
    ClassName,
    Context,
    Mentions,
    Operation,
    RowItem,
    Scope,
    Suggestion,
    suggestion,
)
from interrolang.phrasing import capitalised, counted
from interrolang.workspace import Workspace

from ..wording import excerpt, movement, sentences, with_probability
from .effects import ONLY_HERE, accuracy, in_words, refuse_whole_dataset

_MOST_LISTED = 4


@dataclass(frozen=True)
class Moved(RowItem):
    gold: str | None
    before: Prediction
    after: Prediction


@dataclass(frozen=True)
class Retrained:
    items: list[Moved]
    changed: list[Moved]
    """The other texts of the dataset whose predicted class changed."""
    others: int
    accuracy_before: float | None
    accuracy_after: float | None
    corrections: Corrections = field(metadata=NOT_IN_RESULTS)


class _Retraining(Operation[Retrained]):
    group = "Correction"
    scope = Scope.EACH

    @abstractmethod
    def correction(self, context: Context, trained: dict[object, str | None]) -> Correction:
        """`trained` has the label of each row that the model is now trained on."""

    def run(self, context: Context) -> Retrained:
        before = context.workspace
        if not before.model.has_representations:
            raise UnsupportedError(
                f"That needs a model whose last layer can be fitted again, and {before.model.name} has none."
            )
        refuse_whole_dataset(self.name, context)
        trained = {key_of(row): row.gold for row in (before.original or before).labelled_training_rows}
        trained |= {key: row.gold if row else None for key, row in lessons(before.corrections).items()}
        correction = self.correction(context, trained)
        after = context.with_corrections((*before.corrections, correction))
        # A text that was learned no longer tests the model.
        taught = lessons(after.corrections)
        others = [row for row in before.data.test if key_of(row) not in taught]
        changed = [moved for moved in _moves(others, before, after) if moved.before.label != moved.after.label]
        scores = accuracy(before, others), accuracy(after, others)
        return Retrained(_moves(correction.rows, before, after), changed, len(others), *scores, after.corrections)

    def describe(self, result: Retrained, context: Context) -> Iterator[Block]:
        yield Text(sentences(_own_effect(result), *_side_effects(result)))
        for title, moves in (("Text", result.items), ("Also changed", result.changed)):
            rows = [
                (m.row.short_name, excerpt(m.row, 70), m.gold or "", *map(with_probability, (m.before, m.after)))
                for m in moves[:_MOST_LISTED]
            ]
            if rows:
                yield Table(["id", title, "Gold label", "Before", "After"], rows)
        stand_in = "With no training data loaded, the dataset's texts stand in for it, labelled as the model predicts."
        yield Text(
            sentences(
                "I fitted the model's last layer again with and without the change, and added the difference to the"
                " model. The earlier layers keep what they learned.",
                "" if context.workspace.labelled_training_rows else stand_in,
                ONLY_HERE,
            ),
            aside=True,
        )

    def mentions(self, result: Retrained, context: Context) -> Mentions:
        return Mentions(listed=[moved.row for moved in result.changed[:_MOST_LISTED]], corrections=result.corrections)

    def suggest(self, result: Retrained, context: Context) -> Iterator[Suggestion]:
        yield suggestion("Undo that", None, "undo")


class Learn(_Retraining):
    name = "learn"
    purpose = "train the model on further rows"
    examples = ["Train the model on id 8"]

    class_: ClassName = None

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        return workspace.model.has_representations and bool(workspace.all_rows)

    def correction(self, context: Context, trained: dict[object, str | None]) -> Correction:
        rows = [replace(row, gold=self.class_ or row.gold) for row in context.rows if self.class_ or row.gold]
        if not rows:
            raise MissingDetailError(f"As which class shall the model learn {context.subject}?")
        if not (new := tuple(row for row in rows if trained.get(key_of(row)) != row.gold)):
            raise NotFoundError(f"The model is already trained on {context.subject}, with that label.")
        return Correction("learn", new)


class Unlearn(_Retraining):
    name = "unlearn"
    purpose = "make the model forget training rows"
    examples = ["Unlearn id 8"]
    default_split = "train"

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        return workspace.model.has_representations and bool(workspace.labelled_training_rows)

    def correction(self, context: Context, trained: dict[object, str | None]) -> Correction:
        if not (rows := tuple(row for row in context.rows if trained.get(key_of(row)))):
            raise NotFoundError(f"The model is not trained on {context.subject}, so there is nothing to forget.")
        return Correction("unlearn", rows)


def _moves(rows: Sequence[Row], before: Workspace, after: Workspace) -> list[Moved]:
    return [
        Moved(row, row.gold, *pair) for row, *pair in zip(rows, before.predict(rows), after.predict(rows), strict=True)
    ]


def _own_effect(result: Retrained) -> str:
    opening, first = capitalised(f"after {in_words(result.corrections[-1])}"), result.items[0]
    if result.items[1:]:
        before, after = (sum(getattr(m, when).label == m.gold for m in result.items) for when in ("before", "after"))
        return f"{opening}, the model gets {after:,} of them right; before, it got {before:,}."
    moves = movement(*(said.probabilities[str(first.gold)] for said in (first.before, first.after)))
    says = f"{'still' if first.after.label == first.before.label else 'now'} says {first.after.label}"
    return f"{opening}, the probability of its label {first.gold} {moves}, and the model {says}."


def _side_effects(result: Retrained) -> Iterator[str]:
    if result.others:
        yield f"The prediction changes for {len(result.changed):,} of {counted(result.others, 'other text')}."
    if result.changed and result.accuracy_before is not None and result.accuracy_after is not None:
        yield f"The accuracy on those {movement(result.accuracy_before, result.accuracy_after)}."
