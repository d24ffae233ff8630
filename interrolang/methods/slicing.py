"""Finds groups of texts with more errors than chance allows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from interrolang.dataset.rows import Row
from interrolang.methods.metrics import Integers
from interrolang.progress import each_of, report
from interrolang.query import filters as f
from interrolang.words import plain_words, searchable_words

FALSE_ALARMS = 0.05
"""The chance of reporting any group at all, if the errors fall at random."""
_SMALLEST = 8
_MOST_FOUND = 8


@dataclass(frozen=True)
class Group:
    kind: Literal["word", "length", "column", "label", "topic"]
    name: str
    members: Integers
    filter: f.Filter | None
    """None where only its ids can name it."""


@dataclass(frozen=True)
class Weak:
    group: Group
    errors: int
    p_value: float
    """Corrected for the number of groups tested."""


def plain_groups(rows: Sequence[Row]) -> Iterator[Group]:
    """By gold label, column, length and word."""
    for label, members in _members([row.gold or ""] for row in rows):
        yield Group("label", label, members, f.HasClass("label", label))
    for column in dict.fromkeys(name for row in rows for name in row.others):
        for _, members in _members([row.others.get(column, "").strip().casefold()] for row in rows):
            spelled = rows[members[0]].others.get(column, "").strip()
            yield Group("column", f"{column} = {spelled}", members, f.Column(column, spelled))
    lengths, whole = np.zeros(len(rows), int), set[str]()
    for at, row in enumerate(each_of(rows, "Counting words")):
        words = plain_words(row.texts)
        lengths[at] = len(words)
        whole.update(words)
    bounds = np.unique(np.quantile(lengths, np.linspace(0.05, 0.95, 10), method="lower")).tolist()
    for bound in bounds:
        short, long = np.flatnonzero(lengths <= bound), np.flatnonzero(lengths > bound)
        yield Group("length", f"at most {bound} words", short, f.Comparison("words", "<=", bound))
        yield Group("length", f"over {bound} words", long, f.Comparison("words", ">", bound))
    whole = searchable_words(whole, parts=False)
    for word, members in _members(searchable_words(plain_words(row.texts)) & whole for row in rows):
        yield Group("word", word, members, f.Contains(word))


def _members(keys_by_row: Iterable[Iterable[str]]) -> Iterator[tuple[str, Integers]]:
    members = defaultdict(list)
    for position, keys in enumerate(keys_by_row):
        if position % 1000 == 0:
            report("Sorting the texts into groups")
        for key in keys:
            members[key].append(position)
    return ((key, np.array(members[key])) for key in sorted(members) if len(members[key]) >= _SMALLEST)


def weak_groups(groups: Iterable[Group], is_wrong: NDArray[np.bool_]) -> tuple[list[Weak], Counter[str]]:
    """Also gives how many of each kind were tested.

    Each gets Fisher's exact test against the other texts, with Bonferroni's correction. The weakest is reported, and
    the rest must pass again without its texts, so that one cause is not reported under many names.
    """
    tested = [group for group in groups if _SMALLEST <= len(group.members) <= len(is_wrong) - _SMALLEST]
    left = np.ones(len(is_wrong), bool)
    corrected = len(tested) * np.exp(_log_p_values(tested, is_wrong, left))
    open = [(group, float(p)) for group, p in zip(tested, corrected, strict=True) if p < FALSE_ALARMS]
    found: list[Weak] = []
    while open and len(found) < _MOST_FOUND:
        again = _log_p_values([group for group, _ in open], is_wrong, left)
        if len(tested) * np.exp(again.min()) >= FALSE_ALARMS:
            break
        group, p_value = open.pop(int(again.argmin()))
        found.append(Weak(group, int(is_wrong[group.members].sum()), p_value))
        left[group.members] = False
    return found, Counter(group.kind for group in tested)


def _log_p_values(groups: Sequence[Group], is_wrong: NDArray[np.bool_], left: NDArray[np.bool_]) -> NDArray[np.float64]:
    from scipy.stats import hypergeom

    errors_left = is_wrong & left
    sizes, errors = (np.array([mask[group.members].sum() for group in groups], int) for mask in (left, errors_left))
    p_values = np.nan_to_num(hypergeom.sf(errors - 1, left.sum(), errors_left.sum(), sizes), nan=1)
    # Where even a float cannot tell two groups apart, the one with more excess errors is the weaker.
    excess = errors - sizes * errors_left.sum() / max(1, left.sum())
    return np.asarray(np.log(np.maximum(p_values, 1e-300)) - np.where(p_values < 1e-300, excess, 0))
