"""Where values lie in a picture."""

from dataclasses import dataclass

from interrolang.blocks import Chart


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def at(self, value: float) -> float:
        """In percent of the axis."""
        return round(100 * (value - self.low) / (self.high - self.low or 1), 1)


def interval_axis(chart: Chart) -> Axis | None:
    """A chart with intervals is drawn as points on an axis, which may go below zero."""
    ends = [end for bar in chart.bars for end in bar.interval or ()]
    values = [0, chart.full or 0, *ends, *(bar.value for bar in chart.bars)]
    return Axis(min(values), max(values)) if ends else None
