"""Sentences and pictures that several operations share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from interrolang.blocks import Bar, Chart, Reveals
from interrolang.dataset.rows import Row
from interrolang.methods.changes import joined
from interrolang.phrasing import listing, percent, quoted, shorten
from interrolang.words import Word, phrase_pattern

MOST_BARS = 10


def excerpt(row: Row, length: int = 160) -> str:
    return " ‖ ".join(shorten(text, length // len(row.texts) + 20) for text in row.texts)


def named_words(row: Row, words: Sequence[Word]) -> str:
    """Quotes them as phrases, and says where one stands for only some of its occurrences."""
    named = []
    for phrase, times in Counter(phrase.text for phrase in joined(row.texts, words)).items():
        total = sum(len(phrase_pattern(phrase).findall(text)) for text in row.texts)
        some = f" ({times} of its {total} uses)" if times < total else f" ({times} times)" if times > 1 else ""
        named.append(quoted(phrase) + some)
    return listing(named, most=8)


class Labelled(Protocol):
    """A prediction, or a result that carries one."""

    @property
    def label(self) -> str: ...

    @property
    def probabilities(self) -> Mapping[str, float]: ...


def with_probability(prediction: Labelled) -> str:
    return f"{prediction.label} ({percent(prediction.probabilities[prediction.label])})"


def with_interval(share: float, interval: tuple[float, float] | None) -> str:
    return percent(share) + (f" ({100 * interval[0]:.0f}–{100 * interval[1]:.0f})" if interval else "")


def verdict(row: Row, label: str) -> str:
    """A sentence on whether the prediction is right, where that is known."""
    if row.gold is None:
        return ""
    return "That matches the gold label." if row.gold == label else f"That is wrong: the gold label is {row.gold}."


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def probability_chart(title: str, probabilities: Mapping[str, float]) -> Chart:
    ranked = sorted(probabilities.items(), key=lambda pair: -pair[1])
    bars = [Bar(name, value, percent(value)) for name, value in ranked[:MOST_BARS]]
    return Chart(_titled(title, len(ranked)), bars, full=1, reveals=Reveals.PREDICTION)


def count_chart(title: str, counts: Counter[str], reveals: Reveals) -> Chart:
    bars = [Bar(name, n, f"{n:,} ({percent(n / counts.total())})") for name, n in counts.most_common(MOST_BARS)]
    return Chart(_titled(title, len(counts)), bars, reveals=reveals)


def class_counts(classes: Iterable[str], labels: Iterable[str]) -> Counter[str]:
    """Also holds the classes that never occur."""
    counts = Counter(dict.fromkeys(classes, 0))
    counts.update(labels)
    return counts


def _titled(title: str, classes: int) -> str:
    return title if classes <= MOST_BARS else f"{title}: the top {MOST_BARS} of {classes} classes"


def movement(before: float, after: float) -> str:
    was, now = percent(before), percent(after)
    return f"stays at {was}" if was == now else f"goes from {was} to {now}"
