"""Seeded samples, for operations that cannot afford every row."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from interrolang.dataset.rows import Row
from interrolang.progress import each_of
from interrolang.words import plain_words

# No model reads much more than this of one text.
_MOST_WORDS_COUNTED = 500


def across_classes(rows: Sequence[Row]) -> Iterator[Row]:
    """Random rows of each gold label in turn."""
    by_label = defaultdict(list)
    for row in random.Random(0).sample(rows, len(rows)):
        by_label[row.gold].append(row)
    return each_of(list(filter(None, chain.from_iterable(zip_longest(*by_label.values())))), "Choosing texts")


def first_holding(rows: Iterable[Row], words: int, least: int) -> list[Row]:
    """As many rows as hold about so many words."""
    sample: list[Row] = []
    for row in rows:
        if words <= 0 and len(sample) >= least:
            break
        sample.append(row)
        words -= min(_MOST_WORDS_COUNTED, len(plain_words(row.texts)) + 1)
    return sample


def sample_note(sample: int, rows: Sequence[Row]) -> str:
    if sample == len(rows):
        return ""
    evenly = ", drawn evenly across the gold labels" if len({row.gold for row in rows}) > 1 else ""
    return f"This rests on a random sample of {sample:,} of the {len(rows):,} texts{evenly}."
