from collections.abc import Iterator

from pydantic import PositiveInt

from interrolang.blocks import Block, Text
from interrolang.operation import Context, Items, Scope, Suggestion, suggestion

from ..wording import sentences
from .common import Opening, sample_note, sampled
from .word_flow import WordFlow

_MOST_TEXTS = 3


class Mixing(Opening[Items[WordFlow]]):
    name = "mixing"
    purpose = "show how words mix between layers"
    examples = ["Run value zeroing on id 8"]
    scope = Scope.EACH

    layer: PositiveInt | None = None

    def run(self, context: Context) -> Items[WordFlow]:
        anatomy, items = context.workspace.anatomy, []
        from interrolang.methods.inside.attention import rollout
        from interrolang.methods.inside.mixing import value_zeroing

        anatomy.check(self.layer)
        layers = [self.layer - 1] if self.layer else range(len(anatomy.layers))
        for row in context.rows if len(context.rows) <= _MOST_TEXTS else sampled(context, 0, 1):
            items.append(WordFlow.of(row, rollout(value_zeroing(anatomy, row.texts, layers)), context))
        return Items(items)

    def describe(self, result: Items[WordFlow], context: Context) -> Iterator[Block]:
        for item in result.items:
            yield from item.describe(
                f"In layer {self.layer}" if self.layer else "Over all layers", "takes most from", context
            )
        method = "Value zeroing: one token's value vector is set to zero, and the change in the others is measured."
        yield Text(sentences(method, sample_note(len(result.items), context)), aside=True)

    def suggest(self, result: Items[WordFlow], context: Context) -> Iterator[Suggestion]:
        yield suggestion("Compare with the attention rollout", context.same_texts, "attention", method="rollout")
