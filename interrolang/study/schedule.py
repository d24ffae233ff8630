"""Which pages a participant sees, and in which order. All of it follows from the seed and their place."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from interrolang.dataset.rows import Row
from interrolang.study.script import OnItems, Script, Step

T = TypeVar("T")


@dataclass(frozen=True)
class Page:
    index: int
    """Of its step in the script."""
    step: Step
    condition: str | None
    item: Row | None = None

    @property
    def phase(self) -> str:
        return "practice" if getattr(self.step, "practice", False) else getattr(self.step, "phase", self.step.kind)


def latin_row(values: Sequence[T], row: int) -> list[T]:
    """Over the rows of this square (Williams 1949), each value takes each position and follows each other equally."""
    size = len(values)
    steps = [(at + 1) // 2 if at % 2 else -(at // 2) for at in range(size)]
    shift, mirrored = divmod(row, 2) if size % 2 else (row, 0)
    return [values[(step + shift) % size] for step in (reversed(steps) if mirrored else steps)]


def conditions_at(script: Script, place: int) -> list[str]:
    """One condition, or within participants all of them in order. Each block of places holds every choice once."""
    names = [condition.name for condition in script.conditions]
    block, offset = divmod(place, _arms(script))
    arm = random.Random(f"{script.seed} block {block}").sample(range(_arms(script)), _arms(script))[offset]
    return latin_row(names, arm) if script.design == "within" else [names[arm]]


def pages_at(script: Script, items: Mapping[str, Sequence[Row]], place: int) -> list[Page]:
    order, row = conditions_at(script, place), place // _arms(script)

    def of_step(index: int, condition: str | None, part: int | None) -> Iterator[Page]:
        step = script.steps[index]
        if step.conditions and condition not in step.conditions:
            return
        if not isinstance(step, OnItems):
            yield Page(index, step, condition)
            return
        rows = items[step.items]
        if part is not None:
            size = len(rows) // len(order)
            rows = rows[part * size : (part + 1) * size]
        # The seed alone would give the same order of cells in each part, which could be learned.
        shuffled = random.Random(f"{script.seed} step {index} part {part}").sample(rows, len(rows))
        yield from (Page(index, step, condition, item) for item in latin_row(shuffled, row))

    pages: list[Page] = []
    for repeats, group in groupby(range(len(script.steps)), lambda index: script.steps[index].each_condition):
        indices = list(group)
        once = [(None, order[0] if script.design == "between" else None)]
        for part, condition in list(enumerate(order)) if repeats else once:
            pages += [page for index in indices for page in of_step(index, condition, part)]
    return pages


def _arms(script: Script) -> int:
    count = len(script.conditions)
    return 2 * count if script.design == "within" and count % 2 else count
