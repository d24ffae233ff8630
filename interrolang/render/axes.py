"""Where values lie in a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from interrolang.blocks import Chart, Plot, Series


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[float]) -> Self:
        """Shares and scores run from 0 to 1, so that two plots can be compared."""
        low, high = min(values), max(values)
        return cls(math.floor(min(low, 0) * 5) / 5 if high <= 1 else math.floor(low), max(1, math.ceil(high)))

    def ticks(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        step = 0.2 if span <= 2 else math.ceil(span / 12)
        values = [round(self.low + at * step, 1) for at in range(int(span / step + 1e-9) + 1)]
        return [(value, f"{value:g}") for value in values]

    def at(self, value: float) -> float:
        """In percent of the axis."""
        return round(100 * (value - self.low) / (self.high - self.low or 1), 1)


def interval_axis(chart: Chart) -> Axis | None:
    """A chart with intervals is drawn as points on an axis, which may go below zero."""
    ends = [end for bar in chart.bars for end in bar.interval or ()]
    values = [0, chart.full or 0, *ends, *(bar.value for bar in chart.bars)]
    return Axis(min(values), max(values)) if ends else None


@dataclass(frozen=True)
class PlotView:
    x: Axis
    y: Axis
    left: int
    bottom: int
    width, height, right, top = 480, 320, 466, 12

    @classmethod
    def of(cls, plot: Plot) -> Self:
        xs, ys = ([point[side] for series in plot.series for point in series.points] or [0] for side in (0, 1))
        if not plot.axes:
            return cls(Axis(min(xs), max(xs)), Axis(min(ys), max(ys)), 12, cls.height - 12)
        return cls(Axis.around(xs), Axis.around(ys), 54, cls.height - 38)

    def across(self, x: float) -> float:
        return round(self.left + (self.right - self.left) * self.x.at(x) / 100, 1)

    def down(self, y: float) -> float:
        return round(self.bottom - (self.bottom - self.top) * self.y.at(y) / 100, 1)

    def middle(self, series: Series) -> tuple[float, float]:
        return self.across(median(x for x, _ in series.points)), self.down(median(y for _, y in series.points))
