from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Text
from interrolang.operation import Context, Operation
from interrolang.phrasing import capitalised, counted, percent, quoted
from interrolang.progress import each_of
from interrolang.query import filters as f
from interrolang.words import phrase_pattern


@dataclass(frozen=True)
class Counted:
    count: int
    total: int | None
    """The size of the split, where the selection comes from one."""
    occurrences: dict[str, int]


class Count(Operation[Counted]):
    name = "count"
    group = "Data"
    purpose = "count the texts"
    examples = ["How many texts contain the word plot?"]
    reads_with_model = False
    answers_empty = True

    def run(self, context: Context) -> Counted:
        data = context.workspace.data
        splits = {row.split for row in context.rows} or {
            "train" if f.Split("train") in f.conjuncts(context.filter) else "test"
        }
        total = len(data.train) if splits == {"train"} else len(data.test) if splits == {"test"} else None
        patterns = {
            leaf.phrase: phrase_pattern(leaf.phrase)
            for leaf in f.leaves(context.filter)
            if isinstance(leaf, f.Contains)
        }
        occurrences = {
            phrase: sum(len(pattern.findall(text)) for row in each_of(context.rows, "Counting") for text in row.texts)
            for phrase, pattern in patterns.items()
        }
        return Counted(len(context.rows), total, occurrences)

    def describe(self, result: Counted, context: Context) -> Iterator[Block]:
        if context.filter is None or isinstance(context.filter, f.Split):
            split = "training data" if context.filter == f.Split("train") else "dataset"
            yield Text(f"The {split} has {counted(result.count, 'text')}.")
            return
        share = f" of {result.total:,} ({percent(result.count / result.total)})" if result.total else ""
        occurs = "".join(
            f" In them, {quoted(phrase)} occurs {counted(times, 'time')}."
            for phrase, times in result.occurrences.items()
            if times
        )
        yield Text(
            capitalised(
                f"{counted(result.count, 'text')}{share} {'matches' if result.count == 1 else 'match'}.{occurs}"
            )
        )
