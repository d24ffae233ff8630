from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from interrolang.blocks import Bar, Block, Chart, Reveals, Text
from interrolang.operation import NOT_IN_RESULTS, Context, Operation, Scope, Suggestion, suggestion
from interrolang.phrasing import capitalised, counted
from interrolang.progress import each_of
from interrolang.query.filters import Extreme
from interrolang.words import plain_words

_BINS = 8


@dataclass(frozen=True)
class Statistics:
    count: int
    mean_words: float
    median_words: float
    fewest_words: int
    most_words: int
    vocabulary: int
    duplicates: int
    lengths: list[int] = field(metadata=NOT_IN_RESULTS)


class Stats(Operation[Statistics]):
    name = "stats"
    group = "Data"
    purpose = "give lengths, vocabulary and duplicates"
    examples = ["How long are the texts?"]
    scope = Scope.ANY
    reads_with_model = False

    def run(self, context: Context) -> Statistics:
        lengths, vocabulary = [], set[str]()
        for row in each_of(context.rows, "Counting words"):
            words = plain_words(row.texts)
            lengths.append(len(words))
            vocabulary.update(map(str.casefold, words))
        duplicates = len(lengths) - len({row.texts for row in context.rows})
        mean, median = float(np.mean(lengths)), float(np.median(lengths))
        return Statistics(len(lengths), mean, median, min(lengths), max(lengths), len(vocabulary), duplicates, lengths)

    def describe(self, result: Statistics, context: Context) -> Iterator[Block]:
        if result.count == 1:
            length = f"{context.subject} has {counted(result.most_words, 'word')}"
            yield Text(capitalised(f"{length}, {result.vocabulary:,} of them different."), reveals=Reveals.NOTHING)
            return
        repeats = counted(result.duplicates, "text repeats", "texts repeat") if result.duplicates else "No text repeats"
        yield Text(
            f"The {result.count:,} texts have {result.mean_words:.1f} words on average (median {result.median_words:g},"
            f" from {result.fewest_words:,} to {result.most_words:,}), and use"
            f" {counted(result.vocabulary, 'different word')}. {repeats} an earlier one exactly.",
            reveals=Reveals.NOTHING,
        )
        width = -(-(result.most_words - result.fewest_words + 1) // _BINS)
        bars = []
        for index, count in enumerate(np.bincount((np.array(result.lengths) - result.fewest_words) // width).tolist()):
            low = result.fewest_words + index * width
            bars.append(Bar(f"{low}–{low + width - 1}" if width > 1 else str(low), count, f"{count:,}"))
        yield Chart("Texts by number of words", bars, reveals=Reveals.NOTHING)

    def suggest(self, result: Statistics, context: Context) -> Iterator[Suggestion]:
        if result.count > 1:
            yield suggestion("Show the longest text", context.narrowed(Extreme("highest", 1, "words")), "show")
            yield suggestion("Which words are most frequent?", context.same_texts, "keywords")
