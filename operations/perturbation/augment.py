from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from interrolang.blocks import Block, Text
from interrolang.dataset.rows import Row
from interrolang.methods.augmentation import Method, make_variants
from interrolang.methods.passage import Passage
from interrolang.operation import Context, Top
from interrolang.phrasing import counted

from ..wording import sentences
from .editing import Edited, Editing, diff, shortfall

_MIXED: tuple[Method, ...] = ("contextual", "spelling", "keyboard")
_KINDS = {
    "contextual": "related words that fit the context",
    "spelling": "common misspellings",
    "keyboard": "slips onto a neighbouring key",
    "ocr": "misreadings by a scanner",
}


class Augment(Editing):
    name = "augment"
    group = "Perturbation"
    purpose = "make variants and test them"
    examples = ["Make some variants of id 8"]
    explains_blind = True
    texts_shown = 3

    method: Method | None = None
    top: Top = 3

    @property
    def _methods(self) -> Sequence[Method]:
        return [self.method] if self.method else _MIXED

    def examine(self, row: Row, context: Context) -> Edited:
        model = context.workspace.model
        original = model.predict_one(row.texts)
        by_method = [
            make_variants(Passage.of(model, row.texts), context.workspace.thesaurus, method, self.top)
            for method in self._methods
        ]
        in_turn = {edit.texts: edit for edit in chain.from_iterable(zip_longest(*by_method)) if edit}
        return Edited(row, original.label, original.probabilities, list(in_turn.values())[: self.top])

    def summarise(self, items: Sequence[Edited], context: Context) -> str:
        total = sum(len(item.edits) for item in items)
        return (
            f"The prediction holds on {sum(map(_held, items)):,} of {counted(total, 'variant')} of {len(items):,}"
            " texts."
        )

    def describe_item(self, item: Edited, context: Context) -> Iterator[Block]:
        if not item.edits:
            yield Text(f"I could make no variant of {item.row.name}: none of its words can be changed in this way.")
            return
        holds = (
            f"The prediction for {item.row.name}, {item.label}, holds on {_held(item)} of"
            f" {counted(len(item.edits), 'variant')}."
        )
        yield Text(sentences(holds, shortfall(item, self.top) if "top" in self.model_fields_set else ""))
        yield from (diff(item, edit, context) for edit in item.edits)

    def footnote(self, items: Sequence[Edited], context: Context) -> str:
        kinds = "; ".join(_KINDS[method] for method in self._methods)
        return f"Variants are drawn from: {kinds}. They are meant to keep the label, which only a reader can confirm."


def _held(item: Edited) -> int:
    return sum(edit.label == item.label for edit in item.edits)
