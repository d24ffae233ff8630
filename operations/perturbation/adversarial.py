from collections.abc import Iterator, Sequence
from typing import Literal, cast, get_args

from interrolang.blocks import Block, Text
from interrolang.dataset.rows import Row
from interrolang.methods.adversarial import Kind, find_attacks
from interrolang.methods.passage import Passage
from interrolang.methods.recipes.client import Recipe, run_recipe
from interrolang.operation import Context, Top
from interrolang.phrasing import capitalised, counted

from ..wording import sentences
from .editing import Edited, Editing, changes_in_words, diff, shortfall, success_rate

_MEANS = {
    None: "typos, rephrasings, synonyms and added sentences",
    "typo": "typos",
    "synonym": "synonyms",
    "rephrase": "rephrasings, such as contractions",
    "sentence": "an added sentence that says nothing",
    "deepwordbug": "TextAttack's DeepWordBug, which changes letters",
    "pwws": "TextAttack's PWWS, which uses WordNet's synonyms",
    "pruthi": "TextAttack's Pruthi, which makes one typo",
}


class Adversarial(Editing):
    name = "adversarial"
    group = "Perturbation"
    purpose = "try to fool the model with harmless edits"
    examples = ["Can you fool the model on id 8?"]
    explains_blind = True
    texts_sampled = 20

    method: Literal[Kind, Recipe] | None = None
    top: Top = 1

    def examine(self, row: Row, context: Context) -> Edited:
        model = context.workspace.model
        original, passage = model.predict_one(row.texts), Passage.of(model, row.texts)
        if self.method in get_args(Recipe):
            found = run_recipe(passage, cast(Recipe, self.method))
        else:
            kinds = [kind for kind in get_args(Kind) if self.method in (None, kind)]
            found = find_attacks(passage, context.workspace.thesaurus, kinds, self.top)
        return Edited(row, original.label, original.probabilities, found.edits, found.nearest_miss, found.tried)

    def summarise(self, items: Sequence[Edited], context: Context) -> str:
        return success_rate(items, "a harmless edit that changes the prediction")

    def describe_item(self, item: Edited, context: Context) -> Iterator[Block]:
        if item.edits:
            first = item.edits[0]
            fools = f"{changes_in_words(item, first)} in {item.row.name} is enough to turn the prediction from"
            was_wrong = "The original prediction was itself wrong." if item.row.gold not in (None, item.label) else ""
            yield Text(
                sentences(capitalised(fools), f"{item.label} to {first.label}.", was_wrong, shortfall(item, self.top))
            )
            yield from (diff(item, edit, context) for edit in item.edits)
            return
        if not item.tried:
            yield Text(f"I found no place in {item.row.name} for an edit of this kind. Another attack may still work.")
            return
        yield Text(
            f"I found no harmless edit that changes the prediction for {item.row.name}, in"
            f" {counted(item.tried, 'try', 'tries')}. Another attack may still"
            f" work.{' This came closest:' if item.nearest_miss else ''}"
        )
        if item.nearest_miss:
            yield diff(item, item.nearest_miss, context)

    def footnote(self, items: Sequence[Edited], context: Context) -> str:
        return (
            f"Tried: {_MEANS[self.method]}. Each edit was run through the model. Whether the meaning held is for you to"
            " judge."
        )
