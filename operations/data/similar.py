from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Reveals, Table, Text, blind_text
from interrolang.dataset.rows import Row, filter_for
from interrolang.errors import NotFoundError
from interrolang.operation import Context, EachText, Items, Match, Mentions, RowItem, Suggestion, Top, suggestion
from interrolang.words import plain_words

from ..wording import excerpt, sentences, with_probability

_CLOSE = 0.4
_LONG_IN_WORDS = 150


@dataclass(frozen=True)
class Neighbours(RowItem):
    matches: list[Match]


class Similar(EachText[Neighbours]):
    name = "similar"
    group = "Data"
    purpose = "find similar texts"
    examples = ["Show me texts like id 8"]
    reads_with_model = False
    explains_blind = True
    reads_every_row_with = ("sentence_encoder",)
    texts_shown = 3

    top: Top = 3

    def examine(self, row: Row, context: Context) -> Neighbours:
        workspace = context.workspace
        pool = workspace.all_rows
        if all(other is row for other in pool):
            raise NotFoundError("There are no other texts to compare with.")
        scores = np.clip(workspace.all_meanings @ workspace.sentence_encoder.embed([row.joined])[0], -1, 1)
        close = np.flatnonzero(scores >= np.sort(scores)[-self.top - 1 :][0])
        ranked = close[np.argsort(-scores[close], kind="stable")][: self.top + 1]
        nearest = [index for index in ranked if pool[index] is not row]
        return Neighbours(row, [Match(pool[index], float(scores[index])) for index in nearest[: self.top]])

    def describe_item(self, item: Neighbours, context: Context) -> Iterator[Block]:
        best = item.matches[0]
        yield Text(
            sentences(
                f"The text closest in meaning to {item.row.name} is {best.row.name}, with a similarity of"
                f" {best.score:.2f} out of 1.",
                "That is not very close." if best.score < _CLOSE else "",
            ),
            reveals=Reveals.NOTHING,
        )
        yield context.picture(item.row)
        predictions = context.workspace.predict([match.row for match in item.matches])
        header = ["id", "Text", "Similarity", "Prediction", "Gold label"][: 5 if context.workspace.data.has_gold else 4]
        rows = [
            (
                match.row.short_name,
                excerpt(match.row),
                f"{match.score:.2f}",
                with_probability(said),
                match.row.gold or "",
            )
            for match, said in zip(item.matches, predictions, strict=True)
        ]
        yield Table(header, [row[: len(header)] for row in rows])

    def describe_blind(self, result: Items[Neighbours], context: Context) -> Iterator[Block]:
        # In a file sorted by label, even an id would tell the class.
        rows = [(excerpt(match.row), f"{match.score:.2f}") for match in result.items[0].matches]
        yield blind_text("These texts are the closest in meaning.")
        yield Table(["Text", "Similarity"], rows, reveals=Reveals.NOTHING)

    def footnote(self, items: Sequence[Neighbours], context: Context) -> str:
        is_long = any(len(plain_words(item.row.texts)) > _LONG_IN_WORDS for item in items)
        return sentences(
            "Similarity is judged by a separate sentence encoder, not by the classifier.",
            "It reads only the start of a long text." if is_long else "",
        )

    def mentions(self, result: Items[Neighbours], context: Context) -> Mentions:
        if len(result.items) > 1:
            return super().mentions(result, context)
        rows = [match.row for match in result.items[0].matches]
        return Mentions(listed=rows, group=filter_for(rows))

    def suggest(self, result: Items[Neighbours], context: Context) -> Iterator[Suggestion]:
        row = result.items[0].matches[0].row
        yield suggestion(f"Why does {row.name} get its prediction?", filter_for([row]), "rationale")
