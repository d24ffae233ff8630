"""Where two models disagree, and which is right."""

from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Sheet, Table, Text
from interrolang.models.classifier import Prediction
from interrolang.operation import Context, RowItem
from interrolang.phrasing import counted, percent

from ..sheets import sheet_of
from ..wording import excerpt, sentences, with_probability

LISTED = 5
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Disputed(RowItem):
    gold: str | None
    model: Prediction
    other_model: Prediction


@dataclass(frozen=True)
class Disagreement:
    count: int
    items: list[Disputed]
    """Those on which both are surest come first."""
    model_right: int
    other_model_right: int
    neither_right: int
    p_value: float
    """Of McNemar's exact test."""


def between_models(context: Context) -> Disagreement:
    from scipy.stats import binomtest

    texts, second = [row.texts for row in context.rows], context.workspace.rival or context.workspace.model
    said = zip(context.rows, context.workspace.model.predict(texts), second.predict(texts), strict=True)
    items = [Disputed(row, row.gold, own, other) for row, own, other in said if own.label != other.label]
    items.sort(key=lambda item: -min(item.model.confidence, item.other_model.confidence))
    own, other = sum(i.model.label == i.gold for i in items), sum(i.other_model.label == i.gold for i in items)
    neither = sum(item.gold is not None for item in items) - own - other
    p_value = float(binomtest(own, own + other).pvalue) if own + other else 1.0
    return Disagreement(len(texts), items, own, other, neither, p_value)


def describe(result: Disagreement, context: Context) -> Iterator[Block]:
    workspace, items = context.workspace, result.items
    share = f"{len(items):,} of {counted(result.count, 'text')} ({percent(len(items) / result.count)})"
    yield Text(sentences(f"The two models disagree on {share}.", *_verdict(result)))
    if items:
        rows = [
            (i.row.short_name, excerpt(i.row, 100), *map(with_probability, (i.model, i.other_model)), i.gold or "")
            for i in items[:LISTED]
        ]
        yield Table(["id", "Text", "This model", "The other", "Gold label"], rows)
    other = workspace.rival.name if workspace.rival else ""
    order = "Listed are the texts on which both are surest." * bool(items[LISTED:])
    yield Text(sentences(f"This model is {workspace.model_name}, and the other is {other}.", order), aside=True)


def sheet(result: Disagreement, context: Context) -> Sheet | None:
    return sheet_of(
        result.items,
        context,
        ["gold", "prediction", "confidence", "other_prediction", "other_confidence"],
        lambda i: (i.gold, i.model.label, i.model.confidence, i.other_model.label, i.other_model.confidence),
    )


def _verdict(result: Disagreement) -> Iterator[str]:
    own, other, neither = result.model_right, result.other_model_right, result.neither_right
    if not own + other + neither:
        return
    rest = f"; on {neither:,}, neither is" if neither else ""
    yield f"Of those, this model is right on {own:,} and the other on {other:,}{rest}."
    if result.p_value < _SIGNIFICANT:
        yield f"So {'this model' if own > other else 'the other'} is better here, by more than chance would explain."
    else:
        yield "That difference could be chance."
