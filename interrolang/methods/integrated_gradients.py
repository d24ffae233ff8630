"""Integrated gradients of a class's logit, refined where the path is steep."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.errors import UnsupportedError
from interrolang.models.classifier import Classifier, Floats
from interrolang.models.transformer import Tokens, TransformerClassifier
from interrolang.progress import report
from interrolang.words import Texts, Word

_TOLERANCE = 0.02
_FIRST_PANELS = 4
_MOST_STEPS = 300


@dataclass(frozen=True)
class Integral:
    scores: list[float]
    steps: int
    error: float
    """How far the scores miss the change of the logit, summed along the path, as a share of its rise and fall."""


@dataclass(frozen=True)
class _Panel:
    start: float
    end: float
    by_token: Floats
    change: float

    @property
    def error(self) -> float:
        return abs(float(self.by_token.sum()) - self.change)


def integrated_gradients(model: Classifier, texts: Texts, words: Sequence[Word], target: int) -> Integral:
    """Simpson's rule on panels. The logit at a panel's ends says what it must sum to, so the worst get halved."""
    if not isinstance(model, TransformerClassifier):
        raise UnsupportedError(
            f"Integrated gradients needs the model's gradients, and {model.name} gives only probabilities. "
            "Occlusion (method=occlusion) works without them."
        )
    tokens = model.tokens(texts)
    points: dict[float, tuple[float, Floats]] = {}

    def integrate(bounds: list[tuple[float, float]]) -> list[_Panel]:
        needed = sorted({alpha for start, end in bounds for alpha in (start, (start + end) / 2, end)} - set(points))
        for alpha, point in zip(needed, model.path_gradients(tokens, target, needed), strict=True):
            points[alpha] = point
            report(f"Tracing the prediction back to the words: step {len(points)}")
        return [
            _Panel(
                start,
                end,
                (points[start][1] + 4 * points[(start + end) / 2][1] + points[end][1]) * (end - start) / 6,
                points[end][0] - points[start][0],
            )
            for start, end in bounds
        ]

    panels = integrate([(index / _FIRST_PANELS, (index + 1) / _FIRST_PANELS) for index in range(_FIRST_PANELS)])
    while (error := _relative_error(panels)) > _TOLERANCE and len(points) < _MOST_STEPS:
        cut = max(panel.error for panel in panels) / 2
        worst = [(panel.start, panel.end) for panel in panels if panel.error >= cut]
        halves = [half for start, end in worst for half in ((start, (start + end) / 2), ((start + end) / 2, end))]
        panels = [panel for panel in panels if panel.error < cut] + integrate(halves)
    by_token = np.sum([panel.by_token for panel in panels], axis=0)
    return Integral(_by_word(by_token, tokens, texts, words), len(points), error)


def _relative_error(panels: Sequence[_Panel]) -> float:
    return sum(panel.error for panel in panels) / max(sum(abs(panel.change) for panel in panels), 1e-4)


def _by_word(by_token: Floats, tokens: Tokens, texts: Texts, words: Sequence[Word]) -> list[float]:
    """Shares each token's score among the words it covers. A token of spaces goes to the next word."""
    owners = [np.full(len(text), -1) for text in texts]
    ends = [0] * len(texts)
    for index, word in enumerate(words):
        owners[word.field][ends[word.field] : word.end] = index
        ends[word.field] = word.end
    for owner, end in zip(owners, ends, strict=True):
        owner[end:] = owner[end - 1] if end else -1
    scores = np.zeros(len(words))
    for score, field, (start, end) in zip(by_token, tokens.fields, tokens.spans, strict=True):
        if field is not None and ends[field]:
            start = min(start, len(texts[field]) - 1)
            covered = owners[field][start : max(end, start + 1)]
            np.add.at(scores, covered, score / len(covered))
    return [float(score) for score in scores]
