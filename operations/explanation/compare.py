import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from interrolang.blocks import Block, Sheet, Table, Text
from interrolang.dataset.rows import Row, filter_for
from interrolang.errors import MissingDetailError
from interrolang.methods.attribution.scoring import DEFAULT_METHOD, score_words
from interrolang.methods.passage import Passage
from interrolang.models.classifier import Prediction
from interrolang.operation import (
    NOT_IN_RESULTS,
    Context,
    Items,
    Mentions,
    Operation,
    RowItem,
    Scope,
    Suggestion,
    suggestion,
)
from interrolang.phrasing import capitalised, listing, quoted
from interrolang.words import Word, plain_words

from ..wording import with_probability
from . import disagreement
from .disagreement import Disagreement

_MOST_SIDE_BY_SIDE, _SAMPLED = 5, 3
_TOP_WORDS = 3
_PICTURED_UP_TO = 1500


@dataclass(frozen=True)
class Side(RowItem):
    label: str
    probabilities: dict[str, float]
    gold: str | None
    words: list[str]
    """Those that speak most for its prediction."""
    other_model: Prediction | None
    scores: list[tuple[Word, float]] = field(metadata=NOT_IN_RESULTS)


class Compare(Operation[Items[Side] | Disagreement]):
    name = "compare"
    group = "Explanation"
    purpose = "compare texts, or two models"
    examples = ["Compare id 8 and id 3"]
    scope = Scope.FOCUS
    contrasts = True
    reads_every_row_with = ("rival",)

    def run(self, context: Context) -> Items[Side] | Disagreement:
        rows, has_second = context.rows, context.workspace.rival is not None
        if has_second and (len(rows) > _MOST_SIDE_BY_SIDE or not context.is_sized):
            return disagreement.between_models(context)
        if context.filter is None or (len(rows) == 1 and not has_second):
            raise MissingDetailError(
                "Which texts shall I compare? Say, for example: compare 3 and 8. To compare two models, start with"
                " --other-model NAME_OR_FOLDER."
            )
        rows = random.Random(0).sample(rows, _SAMPLED) if len(rows) > _MOST_SIDE_BY_SIDE else rows
        return Items([_side(row, context) for row in rows])

    def describe(self, result: Items[Side] | Disagreement, context: Context) -> Iterator[Block]:
        if isinstance(result, Disagreement):
            yield from disagreement.describe(result, context)
            return
        items = result.items
        names = [f"text {at}" if item.row.id is None else item.row.name for at, item in enumerate(items, 1)]
        claims = [
            f"{item.label} for {name}" + (f" (above all for {quoted(item.words[0])})" if item.words else "")
            for name, item in zip(names, items, strict=True)
        ]
        yield Text(f"The model predicts {listing(claims)}.")
        facts = {
            "Prediction": [with_probability(item) for item in items],
            "Other model": [with_probability(item.other_model) if item.other_model else "" for item in items],
            "Gold label": [item.gold or "" for item in items],
            "Top words": [", ".join(item.words) for item in items],
            "Words": [f"{len(plain_words(item.row.texts)):,}" for item in items],
        }
        yield Table(["", *map(capitalised, names)], [[title, *cells] for title, cells in facts.items() if any(cells)])
        if sum(len(text) for item in items for text in item.row.texts) <= _PICTURED_UP_TO:
            for name, item in zip(names, items, strict=True):
                yield Text(capitalised(name), aside=True)
                yield context.picture(item.row, item.scores, item.label)
        if len(items) < len(context.rows):
            yield Text(f"These are a random sample of the {len(context.rows):,} selected texts.", aside=True)

    def sheet(self, result: Items[Side] | Disagreement, context: Context) -> Sheet | None:
        return disagreement.sheet(result, context) if isinstance(result, Disagreement) else None

    def mentions(self, result: Items[Side] | Disagreement, context: Context) -> Mentions:
        rows = [item.row for item in result.items]
        if isinstance(result, Disagreement) and rows:
            return Mentions(listed=rows[: disagreement.LISTED], group=filter_for(rows))
        return Mentions(listed=rows)

    def suggest(self, result: Items[Side] | Disagreement, context: Context) -> Iterator[Suggestion]:
        for row in [item.row for item in result.items[:2] if item.row.id is not None]:
            yield suggestion(f"Why does {row.name} get its prediction?", filter_for([row]), "rationale")


def _side(row: Row, context: Context) -> Side:
    model, other = context.workspace.model, context.workspace.rival
    said, passage = model.predict_one(row.texts), Passage.of(model, row.texts)
    scores = list(
        zip(passage.words, score_words(passage, passage.predicted, DEFAULT_METHOD).by_word.tolist(), strict=True)
    )
    ranked = [
        word.text for word, score in sorted(scores, key=lambda pair: -pair[1]) if score > 1e-9 and not word.is_mark
    ]
    second = other.predict_one(row.texts) if other else None
    return Side(row, said.label, said.probabilities, row.gold, list(dict.fromkeys(ranked))[:_TOP_WORDS], second, scores)
