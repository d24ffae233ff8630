"""Gold labels beside predictions, for the operations that compare them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from interrolang.blocks import Block, Reveals, Text
from interrolang.dataset.rows import Row
from interrolang.methods.metrics import Integers
from interrolang.models.classifier import Floats
from interrolang.operation import Context
from interrolang.phrasing import counted


@dataclass(frozen=True)
class Confused:
    gold: str
    predicted: str
    count: int

    def __str__(self) -> str:
        return f"{self.gold} taken for {self.predicted}"


@dataclass(frozen=True)
class Outcomes:
    classes: Sequence[str]
    rows: list[Row]
    gold: Integers
    probabilities: Floats

    @classmethod
    def of(cls, context: Context) -> Self:
        model, rows = context.workspace.model, context.labelled_rows()
        index_of = {name: index for index, name in enumerate(model.classes)}
        gold = np.array([index_of[str(row.gold)] for row in rows])
        return cls(model.classes, rows, gold, model.probabilities([row.texts for row in rows]))

    @property
    def is_wrong(self) -> NDArray[np.bool_]:
        return np.asarray(self.probabilities.argmax(axis=1) != self.gold)

    def confusions(self) -> list[Confused]:
        """The commonest first."""
        pairs = Counter(zip(self.gold.tolist(), self.probabilities.argmax(axis=1).tolist(), strict=True))
        return [
            Confused(self.classes[gold], self.classes[said], n)
            for (gold, said), n in pairs.most_common()
            if gold != said
        ]


def unlabelled_note(count: int, context: Context) -> Iterator[Block]:
    """`count` is how many texts were used."""
    if left_out := len(context.rows) - count:
        yield Text(
            f"This leaves out {counted(left_out, 'text')} without a gold label.", aside=True, reveals=Reveals.NOTHING
        )
