from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from interrolang.blocks import Block, Table, Text
from interrolang.dataset.rows import filter_for
from interrolang.operation import Context, Mentions, Operation, RowItem, Suggestion, Top, suggestion
from interrolang.phrasing import counted, listing, percent
from interrolang.query.filters import Outcome

from ..wording import excerpt
from .outcomes import Confused, Outcomes, unlabelled_note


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


class Mistakes(Operation[Errors]):
    name = "mistakes"
    group = "Prediction"
    purpose = "show the model's mistakes"
    examples = ["What does it get wrong?"]
    needs_gold = True

    top: Top = 5

    def run(self, context: Context) -> Errors:
        outcomes = Outcomes.of(context)
        confusions = outcomes.confusions()
        by_kind: dict[tuple[str, str], list[Mistake]] = {(kind.gold, kind.predicted): [] for kind in confusions}
        for row, probabilities in zip(outcomes.rows, outcomes.probabilities, strict=True):
            gold, label = str(row.gold), outcomes.classes[probabilities.argmax()]
            if gold != label:
                by_kind[gold, label].append(Mistake(row, gold, label, float(probabilities.max())))
        surest_first = [sorted(kind, key=lambda mistake: -mistake.confidence) for kind in by_kind.values()]
        in_turn = [mistake for mistake in chain.from_iterable(zip_longest(*surest_first)) if mistake]
        return Errors(len(in_turn), len(outcomes.rows), confusions, in_turn[: self.top])

    def describe(self, result: Errors, context: Context) -> Iterator[Block]:
        if not result.count:
            yield Text(f"The model makes no mistake on {context.subject}.")
        else:
            kinds = listing(f"{kind} ({counted(kind.count, 'time')})" for kind in result.confusions[:3])
            share = (
                f"{result.count:,} of {counted(result.total, 'text')} wrong ({percent(result.count / result.total)})"
            )
            yield Text(f"The model gets {share}{', most often' if len(result.confusions) > 3 else ''}: {kinds}.")
            rows = [
                (m.row.short_name, excerpt(m.row), f"{m.label} ({percent(m.confidence)})", m.gold) for m in result.items
            ]
            yield Table(["id", "Text", "Prediction", "Gold label"], rows)
            if len(rows) < result.count:
                yield Text("These are the mistakes it was surest of, taking the commonest kinds in turn.", aside=True)
        yield from unlabelled_note(result.total, context)

    def mentions(self, result: Errors, context: Context) -> Mentions:
        group = context.narrowed(Outcome(False)) if result.count and len(context.rows) > 1 else None
        return Mentions(listed=[mistake.row for mistake in result.items], group=group)

    def suggest(self, result: Errors, context: Context) -> Iterator[Suggestion]:
        for mistake in result.items[:2]:
            yield suggestion(f"Why did it get {mistake.row.name} wrong?", filter_for([mistake.row]), "rationale")
        if result.count > 1:
            yield suggestion("Which words are frequent in the mistakes?", context.narrowed(Outcome(False)), "keywords")
