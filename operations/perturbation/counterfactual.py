from collections.abc import Iterator, Sequence

from interrolang.blocks import Block, Text
from interrolang.dataset.rows import Row
from interrolang.methods.counterfactual import find_counterfactuals
from interrolang.methods.passage import Passage
from interrolang.operation import ClassName, Context, Top
from interrolang.phrasing import capitalised, counted

from ..wording import sentences
from .editing import Edited, Editing, changes_in_words, diff, shortfall, success_rate


class Counterfactual(Editing):
    name = "counterfactual"
    group = "Perturbation"
    purpose = "find an edit that changes the prediction"
    examples = ["What would change the prediction for id 8?"]
    explains_blind = True

    class_: ClassName = None
    top: Top = 1

    def examine(self, row: Row, context: Context) -> Edited:
        model = context.workspace.model
        original = model.predict_one(row.texts)
        if self.class_ == original.label:
            return Edited(row, original.label, original.probabilities, [])
        target = model.classes.index(self.class_) if self.class_ else None
        found = find_counterfactuals(Passage.of(model, row.texts), context.workspace.masked_lm, target, self.top)
        return Edited(row, original.label, original.probabilities, found.edits, found.nearest_miss, found.tried)

    def summarise(self, items: Sequence[Edited], context: Context) -> str:
        return success_rate(items, "a counterfactual")

    def describe_item(self, item: Edited, context: Context) -> Iterator[Block]:
        if self.class_ == item.label:
            yield Text(f"The model already predicts {item.label} for {item.row.name}, so there is nothing to change.")
        elif item.edits:
            first = item.edits[0]
            flips = (
                f"{changes_in_words(item, first)} in {item.row.name} turns the prediction from {item.label} to"
                f" {first.label}."
            )
            yield Text(sentences(capitalised(flips), shortfall(item, self.top)))
            yield from (diff(item, edit, context) for edit in item.edits)
        else:
            aim = f"to {self.class_}" if self.class_ else f"away from {item.label}"
            yield Text(
                f"I found no small edit that moves {item.row.name} {aim}, in {counted(item.tried, 'try', 'tries')}. "
                f"One may still exist.{' This came closest:' if item.nearest_miss else ''}"
            )
            if item.nearest_miss:
                yield diff(item, item.nearest_miss, context)

    def footnote(self, items: Sequence[Edited], context: Context) -> str:
        if not any(item.edits for item in items):
            return ""
        return "Each edit was run through the model. Whether a reader would change their mind too is for you to judge."
