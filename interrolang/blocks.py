"""The closed set of things an answer can show. Every string in them is plain text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto

from interrolang.words import Span, Texts, Word


class Reveals(Flag):
    """What a block gives away about a text, for studies that hide it."""

    NOTHING = 0
    PREDICTION = auto()
    GOLD = auto()


@dataclass(frozen=True)
class _Block:
    reveals: Reveals = field(default=Reveals.PREDICTION | Reveals.GOLD, kw_only=True)


@dataclass(frozen=True)
class Text(_Block):
    text: str
    aside: bool = False
    """A remark on the method or its limits, shown smaller."""


def blind_text(text: str) -> Text:
    return Text(text, reveals=Reveals.NOTHING)


@dataclass(frozen=True)
class Table(_Block):
    header: Sequence[str]
    rows: Sequence[Sequence[str | int]]
    shaded: bool = False
    """Shade whole numbers by their size, as in a confusion matrix."""


@dataclass(frozen=True)
class Heatmap(_Block):
    """A text, with the part that the model read and, if there are any, its words' scores."""

    names: Sequence[str]
    texts: Texts
    read: Sequence[Span]
    scores: Sequence[tuple[Word, float]] = ()
    towards: str = ""
    """The class that positive scores speak for. Without it, scores only mark or weigh words."""


@dataclass(frozen=True)
class Change:
    """Replaces `start:end` of one field with `new`."""

    field: int
    start: int
    end: int
    new: str


@dataclass(frozen=True)
class Diff(_Block):
    names: Sequence[str]
    texts: Texts
    changes: Sequence[Change]
    caption: str


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    shown: str
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart(_Block):
    title: str
    bars: Sequence[Bar]
    full: float | None = None
    """The value of a full bar; by default the largest."""

    @property
    def largest(self) -> float:
        return self.full or max(abs(bar.value) for bar in self.bars) or 1


@dataclass(frozen=True)
class Series:
    """`intervals`, `notes` and `crossed` are empty, or have an entry for each point."""

    name: str
    points: Sequence[tuple[float, float]]
    joined: bool = False
    intervals: Sequence[tuple[float, float]] = ()
    notes: Sequence[str] = ()
    crossed: Sequence[bool] = ()


@dataclass(frozen=True)
class Plot(_Block):
    """Plain text gives only its title, so the figures that matter belong in a sentence or table too."""

    title: str
    series: Sequence[Series]
    axes: tuple[str, str] | None = None
    """Without names for the axes it is a map, on which each series is numbered."""
    diagonal: bool = False


@dataclass(frozen=True)
class Grid(_Block):
    """Numbers as shades. Plain text gives only its title."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float]]

    @property
    def largest(self) -> float:
        return max((abs(value) for row in self.values for value in row), default=0) or 1


Block = Text | Table | Heatmap | Diff | Chart | Plot | Grid


@dataclass(frozen=True)
class Sheet:
    """A whole result to take away, where the blocks show a part. Its rows are made when they are asked for."""

    header: Sequence[str]
    rows: Callable[[], Iterable[Sequence[object]]]
