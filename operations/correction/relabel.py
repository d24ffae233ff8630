from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from interrolang.blocks import Block, Table, Text
from interrolang.dataset.corrections import Correction, Corrections
from interrolang.errors import MissingDetailError, NotFoundError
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
from interrolang.phrasing import counted, listing

from ..wording import excerpt, movement, sentences, with_probability
from .effects import ONLY_HERE, accuracy, refuse_whole_dataset

_MOST_READ_FOR_A_REMARK = 1000
_MOST_LISTED = 8


@dataclass(frozen=True)
class Relabelled(RowItem):
    gold: str
    was: str | None


@dataclass(frozen=True)
class NewLabels:
    items: list[Relabelled]
    corrections: Corrections = field(metadata=NOT_IN_RESULTS)


class Relabel(Operation[NewLabels]):
    name = "relabel"
    group = "Correction"
    purpose = "change a gold label"
    examples = ["Relabel id 8"]
    scope = Scope.EACH
    reads_with_model = False

    class_: ClassName = None

    def run(self, context: Context) -> NewLabels:
        refuse_whole_dataset(self.name, context)
        classes, rows, before = context.workspace.model.classes, context.rows, context.workspace.corrections
        if any(row.split is None for row in rows):
            raise NotFoundError(
                "A text of your own has no gold label. To teach it to the model, ask it to learn the text as a class."
            )
        others = [name for name in classes if len(rows) == 1 and name != rows[0].gold]
        if not self.class_ and len(others) != 1:
            raise MissingDetailError(f"Which class shall the label be: {listing(others or classes, 'or')}?")
        gold = self.class_ or others[0]
        items = [Relabelled(row, gold, row.gold) for row in rows if row.gold != gold]
        change = Correction("relabel", tuple(replace(item.row, gold=gold) for item in items))
        return NewLabels(items, (*before, change) if items else before)

    def describe(self, result: NewLabels, context: Context) -> Iterator[Block]:
        items = result.items
        if not items:
            yield Text(f"The gold label of {context.subject} is already {context.rows[0].gold}.")
            return
        what = items[0].row.name if len(items) == 1 else counted(len(items), "text")
        changed = f"The gold label of {what} is now {items[0].gold}" + (
            f", not {items[0].was}." if len(items) == 1 and items[0].was else "."
        )
        yield Text(sentences(changed, self._effect(result, context)))
        shown = items[:_MOST_LISTED]
        predictions = context.workspace.predict([item.row for item in shown])
        yield Table(
            ["id", "Text", "Was", "Now", "Prediction"],
            [
                (item.row.short_name, excerpt(item.row, 100), item.was or "", item.gold, with_probability(said))
                for item, said in zip(shown, predictions, strict=True)
            ],
        )
        yield Text(f"The model is unchanged. {ONLY_HERE}", aside=True)

    def _effect(self, result: NewLabels, context: Context) -> str:
        workspace = context.workspace
        is_costly = workspace.count_unread("model", workspace.data.test) > _MOST_READ_FOR_A_REMARK
        if is_costly or all(item.row.split == "train" for item in result.items):
            return ""
        before, after = (accuracy(w, w.data.test) for w in (workspace, context.with_corrections(result.corrections)))
        return f"The accuracy {movement(before, after)}." if before is not None and after is not None else ""

    def mentions(self, result: NewLabels, context: Context) -> Mentions:
        return Mentions(corrections=result.corrections)

    def suggest(self, result: NewLabels, context: Context) -> Iterator[Suggestion]:
        yield suggestion("Undo that", None, "undo")
        yield suggestion("List my corrections", None, "corrections")
