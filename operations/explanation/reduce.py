from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from interrolang.blocks import Block, Text, blind_text
from interrolang.dataset.rows import Row, own_text
from interrolang.methods.passage import Passage
from interrolang.methods.reduction import reduce_text
from interrolang.models.classifier import Prediction
from interrolang.operation import NOT_IN_RESULTS, Context, EachText, Items, Mentions, RowItem
from interrolang.phrasing import counted, quoted
from interrolang.words import Texts, Word

from ..wording import sentences, with_probability


@dataclass(frozen=True)
class Reduced(RowItem):
    words: list[str]
    reduced: Texts
    label: str
    probabilities: dict[str, float]
    """For the reduced text."""
    is_least: bool
    empty: Prediction
    """For no text at all."""
    places: list[Word] = field(metadata=NOT_IN_RESULTS)
    length: int = field(metadata=NOT_IN_RESULTS)


class Reduce(EachText[Reduced]):
    name = "reduce"
    group = "Explanation"
    purpose = "find the least text that keeps the prediction"
    examples = ["What is the least text that keeps the prediction for id 8?"]
    explains_blind = True

    def examine(self, row: Row, context: Context) -> Reduced:
        model = context.workspace.model
        passage = Passage.of(model, row.texts)
        found = reduce_text(passage)
        reduced = passage.without(set(passage.words) - set(found.kept))
        said, empty = model.predict([reduced, passage.without(passage.words)])
        words = [word.text for word in found.kept]
        return Reduced(
            row, words, reduced, said.label, said.probabilities, found.is_least, empty, found.kept, len(passage)
        )

    def describe_item(self, item: Reduced, context: Context) -> Iterator[Block]:
        whole = with_probability(context.workspace.model.predict_one(item.row.texts))
        if len(item.words) == item.length:
            finding = f"I found no word that {item.row.name} can lose and still be {whole}."
        else:
            left = " and ".join(quoted(text, 200) for text in item.reduced if text.strip())
            finding = sentences(
                f"Cut down to {left}, {item.row.name} is still {with_probability(item)}; in full it is {whole}.",
                f"That is {len(item.words):,} of its {counted(item.length, 'word or mark', 'words and marks')}.",
                "" if item.is_least else "A shorter one may exist.",
            )
        by_default = f"Note that with no text at all, the model also says {with_probability(item.empty)}."
        yield Text(sentences(finding, by_default if item.empty.label == item.label else ""))
        yield context.picture(item.row, [(word, 1.0) for word in item.places])

    def describe_blind(self, result: Items[Reduced], context: Context) -> Iterator[Block]:
        (item,) = result.items
        yield blind_text("Cut down to the marked words, the text gets the same prediction.")
        yield context.blind_picture(item.row, [(word, 1.0) for word in item.places])

    def footnote(self, items: Sequence[Reduced], context: Context) -> str:
        return "If what is left would not convince a reader, the model is sure on too little evidence."

    def mentions(self, result: Items[Reduced], context: Context) -> Mentions:
        edits = [own_text(item.reduced) for item in result.items]
        return Mentions(listed=super().mentions(result, context).listed, edits=edits)
