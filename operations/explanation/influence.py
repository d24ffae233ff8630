from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Reveals, Table, Text, blind_text
from interrolang.dataset.rows import Row, filter_for
from interrolang.models.classifier import log_odds
from interrolang.operation import Context, EachText, Items, Match, Mentions, RowItem, Top
from interrolang.phrasing import counted, listing
from interrolang.workspace import Workspace

from ..wording import excerpt, movement, sentences

_CLEAR_CHANGE = 0.05


@dataclass(frozen=True)
class Refit:
    probability: float
    fall: float
    """In log odds: what the scores of the removed rows estimate."""


@dataclass(frozen=True)
class Traced(RowItem):
    label: str
    matches: list[Match]
    """A score is the estimated fall in the prediction's log odds without that row."""
    opposing: list[Match]
    refitted_label: str
    refitted_probability: float
    without_matches: Refit
    without_opposing: Refit


class Influence(EachText[Traced]):
    name = "influence"
    group = "Explanation"
    purpose = "find the training rows behind a prediction"
    examples = ["Which training examples influenced the prediction for id 8?"]
    explains_blind = True
    texts_shown = 3

    top: Top = 3

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        return workspace.model.has_representations and bool(workspace.labelled_training_rows)

    def examine(self, row: Row, context: Context) -> Traced:
        model, head = context.workspace.model, context.workspace.refitted_head
        training = context.workspace.labelled_training_rows
        label = model.predict_one(row.texts).label
        target, vector = model.classes.index(label), model.representations([row.texts])
        scores, refitted = head.influences(vector, target), head.probabilities(vector)

        def side(sign: int) -> tuple[list[Match], Refit]:
            chosen = [at for at in np.argsort(-sign * scores, kind="stable")[: self.top] if sign * scores[at] > 0]
            after = head.probabilities(vector, without=chosen)
            fall = float(log_odds(refitted, target) - log_odds(after, target))
            return [Match(training[at], float(scores[at])) for at in chosen], Refit(float(after[target]), fall)

        (supporting, without_supporting), (opposing, without_opposing) = side(1), side(-1)
        own_label, probability = model.classes[refitted.argmax()], float(refitted[target])
        return Traced(row, label, supporting, opposing, own_label, probability, without_supporting, without_opposing)

    def describe_item(self, item: Traced, context: Context) -> Iterator[Block]:
        yield Text(sentences(*_finding(item)))
        yield context.picture(item.row)
        for title, matches, refit in (
            ("Supports it", item.matches, item.without_matches),
            ("Opposes it", item.opposing, item.without_opposing),
        ):
            if matches:
                rows = [(m.row.short_name, excerpt(m.row), m.row.gold or "", f"{m.score:+.3f}") for m in matches]
                check = ("together", "measured by fitting again without them", "", f"{refit.fall:+.3f}")
                yield Table(["id", title, "Gold label", "Effect"], [*rows, check])

    def describe_blind(self, result: Items[Traced], context: Context) -> Iterator[Block]:
        texts = [[excerpt(match.row)] for match in result.items[0].matches]
        yield blind_text(f"I found {counted(len(texts), 'training text')} behind the prediction.")
        yield Table(["Text"], texts, reveals=Reveals.NOTHING)

    def footnote(self, items: Sequence[Traced], context: Context) -> str:
        rows = counted(len(context.workspace.labelled_training_rows), "training row")
        return (
            f"I fitted the model's last layer again on the {rows}, and traced that copy with influence functions. An"
            " effect is what a row adds to the log odds of the prediction. What the rows taught the earlier layers is"
            " not seen, and rows with unusual labels weigh most."
        )

    def mentions(self, result: Items[Traced], context: Context) -> Mentions:
        rows = [match.row for match in (*result.items[0].matches, *result.items[0].opposing)]
        if len(result.items) > 1 or not rows:
            return super().mentions(result, context)
        return Mentions(listed=rows, group=filter_for(rows))


def _finding(item: Traced) -> Iterator[str]:
    if not item.matches:
        yield f"I found no training row that supports {item.label} for {item.row.name}."
        return
    ids = listing((match.row.id for match in item.matches), most=5)
    yield (
        f"The prediction {item.label} for {item.row.name} is supported most by training"
        f" {'ids' if item.matches[1:] else 'id'} {ids}."
    )
    before, after = item.refitted_probability, item.without_matches.probability
    moves = movement(before, after)
    them = "them" if item.matches[1:] else "it"
    yield f"When the last layer is fitted again without {them}, its probability {moves}."
    if before - after < _CLEAR_CHANGE:
        yield "So the prediction does not hang on so few rows."
    if item.refitted_label != item.label:
        yield f"Take this with care: unlike the model, the refitted layer predicts {item.refitted_label} here."
