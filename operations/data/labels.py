from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Reveals, Sheet, Table, Text
from interrolang.operation import Context, Operation, Scope
from interrolang.phrasing import counted, listing, percent

from ..wording import class_counts, count_chart, excerpt, sentences

_MOST_LISTED = 10


@dataclass(frozen=True)
class LabelCounts:
    counts: Counter[str]
    unlabelled: int


class Labels(Operation[LabelCounts]):
    name = "labels"
    group = "Data"
    purpose = "give the gold labels"
    examples = ["How many texts are in each class?"]
    scope = Scope.ANY
    needs_gold = True
    reads_with_model = False

    def run(self, context: Context) -> LabelCounts:
        rows = context.labelled_rows()
        counts = class_counts(context.workspace.model.classes, (str(row.gold) for row in rows))
        return LabelCounts(counts, len(context.rows) - len(rows))

    def sheet(self, result: LabelCounts, context: Context) -> Sheet | None:
        return Sheet(["gold", "texts"], result.counts.most_common) if len(context.rows) > _MOST_LISTED else None

    def describe(self, result: LabelCounts, context: Context) -> Iterator[Block]:
        rows = context.rows
        if len(rows) == 1:
            yield Text(f"The gold label of {rows[0].name} is {rows[0].gold}.", reveals=Reveals.GOLD)
            yield context.picture(rows[0])
            return
        total, present = result.counts.total(), [pair for pair in result.counts.most_common() if pair[1]]
        shares = [f"{count:,} {name} ({percent(count / total)})" for name, count in present]
        summary = (
            listing(shares) if len(shares) <= 4 else f"{len(shares)} classes, from {shares[0]} down to {shares[-1]}"
        )
        missing = f"{counted(result.unlabelled, 'other has', 'others have')} none." if result.unlabelled else ""
        yield Text(
            sentences(f"By gold label, the {counted(total, 'text')} are: {summary}.", missing), reveals=Reveals.GOLD
        )
        if len(rows) <= _MOST_LISTED:
            table = [(row.short_name, excerpt(row), row.gold or "") for row in rows]
            yield Table(["id", "Text", "Gold label"], table, reveals=Reveals.GOLD)
        else:
            yield count_chart("Gold labels", result.counts, Reveals.GOLD)
