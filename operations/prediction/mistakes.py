from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, compress, zip_longest

from interrolang.blocks import Block, Sheet, Table, Text
from interrolang.dataset.rows import filter_for
from interrolang.operation import NOT_IN_RESULTS, Context, Mentions, Operation, RowItem, Suggestion, Top, suggestion
from interrolang.phrasing import counted, listing, percent
from interrolang.query.filters import Outcome

from ..sheets import sheet_of
from ..wording import excerpt
from .outcomes import Confused, Outcomes, unlabelled_note
from .slices import Slice, weak_spots

_TRAITS = 2


@dataclass(frozen=True)
class Mistake(RowItem):
    gold: str
    label: str
    confidence: float


@dataclass(frozen=True)
class Errors:
    count: int
    total: int
    confusions: list[Confused]
    items: list[Mistake]
    in_common: list[Slice]
    every: list[Mistake] = field(metadata=NOT_IN_RESULTS)


class Mistakes(Operation[Errors]):
    name = "mistakes"
    group = "Prediction"
    purpose = "show the model's mistakes"
    examples = ["What does it get wrong?"]
    needs_gold = True
    reads_every_row_with = ("model",)

    top: Top = 5

    def run(self, context: Context) -> Errors:
        outcomes = Outcomes.of(context)
        confusions = outcomes.confusions()
        by_kind: dict[tuple[str, str], list[Mistake]] = {(kind.gold, kind.predicted): [] for kind in confusions}
        for row, probabilities in compress(zip(outcomes.rows, outcomes.probabilities, strict=True), outcomes.is_wrong):
            gold, label = str(row.gold), outcomes.classes[probabilities.argmax()]
            by_kind[gold, label].append(Mistake(row, gold, label, float(probabilities.max())))
        surest_first = [sorted(kind, key=lambda mistake: -mistake.confidence) for kind in by_kind.values()]
        in_turn = [mistake for mistake in chain.from_iterable(zip_longest(*surest_first)) if mistake]
        spots = weak_spots(outcomes, context).slices if 0 < len(in_turn) < len(outcomes.rows) else []
        # The confusions already tell of the gold labels.
        in_common = [spot for spot in spots if spot.kind != "label"][:_TRAITS]
        return Errors(len(in_turn), len(outcomes.rows), confusions, in_turn[: self.top], in_common, in_turn)

    def describe(self, result: Errors, context: Context) -> Iterator[Block]:
        if not result.count:
            yield Text(f"The model makes no mistake on {context.subject}.")
        else:
            kinds = listing(f"{kind} ({counted(kind.count, 'time')})" for kind in result.confusions[:3])
            share = (
                f"{result.count:,} of {counted(result.total, 'text')} wrong ({percent(result.count / result.total)})"
            )
            yield Text(f"The model gets {share}{', most often' if len(result.confusions) > 3 else ''}: {kinds}.")
            if result.count < result.total:
                yield Text(_in_common(result))
            rows = [
                (m.row.short_name, excerpt(m.row), f"{m.label} ({percent(m.confidence)})", m.gold) for m in result.items
            ]
            yield Table(["id", "Text", "Prediction", "Gold label"], rows)
            if len(rows) < result.count:
                yield Text("These are the mistakes it was surest of, taking the commonest kinds in turn.", aside=True)
        yield from unlabelled_note(result.total, context)

    def sheet(self, result: Errors, context: Context) -> Sheet | None:
        return sheet_of(
            result.every, context, ["gold", "prediction", "confidence"], lambda m: (m.gold, m.label, m.confidence)
        )

    def mentions(self, result: Errors, context: Context) -> Mentions:
        group = context.narrowed(Outcome(False)) if result.count and len(context.rows) > 1 else None
        return Mentions(listed=[mistake.row for mistake in result.items], group=group)

    def suggest(self, result: Errors, context: Context) -> Iterator[Suggestion]:
        for mistake in result.items[:2]:
            yield suggestion(f"Why did it get {mistake.row.name} wrong?", filter_for([mistake.row]), "rationale")
        if 1 < result.count < result.total:
            yield suggestion("Where is the model weak?", context.same_texts, "slices")


def _in_common(result: Errors) -> str:
    traits = [
        f"{spot} make up {percent(spot.errors / result.count)} of the mistakes, but"
        f" {percent(spot.count / result.total)} of all texts"
        for spot in result.in_common
    ]
    if not traits:
        return "I found no word, length or column value that the mistakes share more than chance would explain."
    return f"What they have in common: {'; '.join(traits)}."
