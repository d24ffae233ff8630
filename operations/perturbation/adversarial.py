from collections.abc import Iterator, Sequence
from typing import Literal

from interrolang.blocks import Block, Text
from interrolang.dataset.rows import Row
from interrolang.errors import UnsupportedError
from interrolang.methods.adversarial import find_attacks
from interrolang.operation import Context, Top
from interrolang.phrasing import counted

from ..wording import sentences
from .editing import Edited, Editing, changes_in_words, diff, shortfall, success_rate


class Adversarial(Editing):
    name = "adversarial"
    group = "Perturbation"
    purpose = "try to fool the model with harmless edits"
    examples = ["Can you fool the model on id 8?"]

    method: Literal["typo", "synonym", "rephrase", "sentence", "deepwordbug", "pwws", "pruthi"] = "typo"
    top: Top = 1

    def examine(self, row: Row, context: Context) -> Edited:
        if self.method != "typo":
            raise UnsupportedError(f"The attack {self.method} is not in this version. It has method=typo.")
        model = context.workspace.model
        original = model.predict_one(row.texts)
        found = find_attacks(model, context.workspace.masked_lm.vocabulary, row.texts, self.top)
        return Edited(row, original.label, original.probabilities, found.edits, found.nearest_miss, found.tried)

    def summarise(self, items: Sequence[Edited], context: Context) -> str:
        return success_rate(items, "typos that change the prediction")

    def describe_item(self, item: Edited, context: Context) -> Iterator[Block]:
        if item.edits:
            first = item.edits[0]
            typos = counted(len(first.changes), "typo is", "typos are")
            flips = (
                f"For {item.row.name}, {typos} enough: {changes_in_words(item, first)} turns the prediction from"
                f" {item.label} to {first.label}."
            )
            was_wrong = "The original prediction was itself wrong." if item.row.gold not in (None, item.label) else ""
            yield Text(sentences(flips, was_wrong, shortfall(item, self.top)))
            yield from (diff(item, edit, context) for edit in item.edits)
            return
        yield Text(
            f"I found no typos that change the prediction for {item.row.name}, in"
            f" {counted(item.tried, 'try', 'tries')}. Another attack may still"
            f" work.{' This came closest:' if item.nearest_miss else ''}"
        )
        if item.nearest_miss:
            yield diff(item, item.nearest_miss, context)

    def footnote(self, items: Sequence[Edited], context: Context) -> str:
        return (
            "A typo here is one letter swapped, doubled or dropped, which a reader would read past. Each edit was run"
            " through the model."
        )
