"""Integrated gradients of a class's logit, refined where the path is steep."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from interrolang.models.classifier import Floats
from interrolang.models.embedded import EmbeddedText
from interrolang.progress import report

_MISS_TOLERANCE = 0.04
_BEND_TOLERANCE = 0.14
_FIRST_PANELS = 4
_MOST_ROUGH_STEPS, _MOST_STEPS = 40, 300
_NARROWEST = 1 / 4096
# Below this, the rounding of the logit would pass for an error of the integral.
_LEAST_MOVEMENT = 1.0


@dataclass(frozen=True, eq=False)
class _Panel:
    start: float
    end: float
    by_token: Floats
    change: float
    bend: float
    """How far the trapezoid rule lies from Simpson's. This shows errors that cancel out in the sum."""

    @property
    def miss(self) -> float:
        return abs(float(self.by_token.sum()) - self.change)

    @property
    def halves(self) -> list[tuple[float, float]]:
        middle = (self.start + self.end) / 2
        return [(self.start, middle), (middle, self.end)]


def integrated_gradients(text: EmbeddedText, target: int) -> tuple[Floats, float]:
    """The scores by token, and how far they miss the logit along the path, as a share of its rise and fall."""
    scores, error = _integral(text, target, rough=True, most_steps=_MOST_ROUGH_STEPS)
    # A path that does not settle soon is so steep that rough precision would only add noise.
    return (scores, error) if error <= _MISS_TOLERANCE else _integral(text, target, rough=False, most_steps=_MOST_STEPS)


def _integral(text: EmbeddedText, target: int, rough: bool, most_steps: int) -> tuple[Floats, float]:
    points: dict[float, tuple[float, Floats]] = {}

    def integrate(bounds: list[tuple[float, float]]) -> list[_Panel]:
        needed = sorted({alpha for start, end in bounds for alpha in (start, (start + end) / 2, end)} - set(points))
        for first in range(0, len(needed), text.batch_size):
            report(f"Tracing the prediction back to the words: step {len(points) + 1}")
            alphas = needed[first : first + text.batch_size]
            moves = torch.stack([(1 - alpha) * text.to_blank for alpha in alphas])
            logits, gradients = text.gradients(moves, target, rough)
            slopes = -(gradients * text.to_blank).sum(dim=-1).cpu().double().numpy()
            points.update(zip(alphas, zip(logits.tolist(), slopes, strict=True), strict=True))
        return [_panel(start, end, points) for start, end in bounds]

    panels = integrate([(index / _FIRST_PANELS, (index + 1) / _FIRST_PANELS) for index in range(_FIRST_PANELS)])
    while (errors := _errors(panels)).sum(axis=0).max() > 1 and len(points) < most_steps:
        # Rounding makes tiny jumps in the logit, which no halving would smooth.
        by_panel = errors[:, errors.sum(axis=0) > 1].max(axis=1) * [p.end - p.start > _NARROWEST for p in panels]
        if not by_panel.any():
            break
        worst = [panel for panel, error in zip(panels, by_panel, strict=True) if error >= by_panel.max() / 2]
        halves = [half for panel in worst for half in panel.halves]
        panels = [panel for panel in panels if panel not in worst] + integrate(halves)
    return _total(panels), float(errors[:, 0].sum() * _MISS_TOLERANCE)


def _panel(start: float, end: float, points: dict[float, tuple[float, Floats]]) -> _Panel:
    (low, first), (_, middle), (high, last) = points[start], points[(start + end) / 2], points[end]
    simpson = (first + 4 * middle + last) * (end - start) / 6
    trapezoid = (first + 2 * middle + last) * (end - start) / 4
    return _Panel(start, end, simpson, high - low, float(np.linalg.norm(simpson - trapezoid)))


def _errors(panels: Sequence[_Panel]) -> Floats:
    """Each panel's miss and bend, as shares of what is allowed for the whole path."""
    movement = max(sum(abs(panel.change) for panel in panels), _LEAST_MOVEMENT)
    size = max(float(np.linalg.norm(_total(panels))), 1e-6)
    allowed = np.array([_MISS_TOLERANCE * movement, _BEND_TOLERANCE * size])
    return np.asarray([np.array([panel.miss, panel.bend]) / allowed for panel in panels])


def _total(panels: Sequence[_Panel]) -> Floats:
    return np.asarray(np.sum([panel.by_token for panel in panels], axis=0))
