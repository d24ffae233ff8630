import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from interrolang.blocks import Block, Text, blind_text
from interrolang.dataset.rows import Row
from interrolang.methods.anchor import PRECISION, AnchorSearch
from interrolang.methods.passage import Passage
from interrolang.operation import NOT_IN_RESULTS, Context, EachText, Items, RowItem
from interrolang.phrasing import counted, percent
from interrolang.words import Word, plain_words

from ..wording import named_words, sentences

_ROWS_FOR_FILLERS = 300


@dataclass(frozen=True)
class Anchored(RowItem):
    label: str
    words: list[str]
    precision: float
    trials: int
    base_rate: float
    places: list[Word] = field(metadata=NOT_IN_RESULTS)
    is_whole_text: bool = field(metadata=NOT_IN_RESULTS)


class Anchor(EachText[Anchored]):
    name = "anchor"
    group = "Explanation"
    purpose = "find a rule that fixes the prediction"
    examples = ["Find an anchor for id 8"]
    explains_blind = True
    texts_shown = 3

    def examine(self, row: Row, context: Context) -> Anchored:
        model, pool = context.workspace.model, context.workspace.all_rows
        sample = random.Random(0).sample(pool, min(len(pool), _ROWS_FOR_FILLERS))
        passage = Passage.of(model, row.texts)
        rule = AnchorSearch(passage, [word for other in sample for word in plain_words(other.texts)]).run()
        label, words = model.predict_one(row.texts).label, [word.text for word in rule.words]
        return Anchored(
            row, label, words, rule.precision, rule.trials, rule.base_rate, rule.words, len(words) == len(passage)
        )

    def describe_item(self, item: Anchored, context: Context) -> Iterator[Block]:
        held = f"{percent(item.precision)} of {counted(item.trials, 'variant')}"
        if item.is_whole_text:
            rule = f"I found no rule shorter than all of {item.row.name} that fixes the prediction at {item.label}."
        elif not item.words:
            rule = f"No word of {item.row.name} has to stay: the model says {item.label} for {held} anyway."
        else:
            rule = sentences(
                f"As long as {item.row.name} keeps {named_words(item.row, item.places)}, the model"
                f" {'almost always' if item.precision >= PRECISION else 'mostly'} says {item.label}: it did for {held}"
                " in which the other words changed.",
                f"With no word held, that is {percent(item.base_rate)}.",
            )
        yield Text(rule)
        yield context.picture(item.row, [(word, 1.0) for word in item.places])

    def describe_blind(self, result: Items[Anchored], context: Context) -> Iterator[Block]:
        (item,) = result.items
        if item.is_whole_text:
            yield blind_text("I found no rule shorter than the whole text that fixes the prediction.")
            return
        kept = f"As long as the text keeps {named_words(item.row, item.places)}" if item.words else "Whatever is kept"
        yield blind_text(f"{kept}, the prediction stays: it did for {percent(item.precision)} of the variants tried.")
        yield context.blind_picture(item.row, [(word, 1.0) for word in item.places])

    def footnote(self, items: Sequence[Anchored], context: Context) -> str:
        changed = "replaced by a random word from the data" if context.workspace.all_rows else "deleted"
        return (
            f"In a variant, each other word has an even chance to be {changed}. The rule may not hold for other kinds"
            " of change, such as an added negation."
        )
