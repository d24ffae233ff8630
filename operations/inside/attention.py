from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from interrolang import limits
from interrolang.blocks import Block, Grid, Table, Text
from interrolang.dataset.rows import Row
from interrolang.errors import QueryError
from interrolang.operation import Context, Items, Scope, Suggestion, suggestion
from interrolang.phrasing import percent

from ..wording import sentences
from .common import Opening, sample_note, sampled
from .word_flow import WordFlow

_MOST_ONE_BY_ONE, _HEADS_LISTED = 3, 12
_WORDS_SAMPLED, _LEAST_SAMPLED = 1500, 10


@dataclass(frozen=True)
class Head:
    layer: int
    head: int
    shares: dict[str, float]


@dataclass(frozen=True)
class Habits:
    texts: int
    even: dict[str, float]
    heads: list[Head]

    def habit_of(self, head: Head) -> str:
        return max(self.even, key=lambda habit: head.shares[habit] - self.even[habit])


class Attention(Opening[Items[WordFlow] | Habits]):
    name = "attention"
    purpose = "show the attention"
    examples = ["Show the attention for id 8"]
    scope = Scope.FOCUS

    head: PositiveInt | None = None
    layer: PositiveInt | None = None
    method: Literal["raw", "rollout", "flow"] = "raw"

    def run(self, context: Context) -> Items[WordFlow] | Habits:
        context.workspace.anatomy.check(self.layer, self.head)
        if self.head and self.method != "raw":
            raise QueryError(f"{self.method} is over all heads. Leave out head, or use method=raw.")
        if len(context.rows) > _MOST_ONE_BY_ONE and self.method == "raw":
            return self._habits(context)
        rows = context.rows if len(context.rows) <= _MOST_ONE_BY_ONE else sampled(context, 0, 1)
        return Items([self._of_text(row, context) for row in rows])

    def _of_text(self, row: Row, context: Context) -> WordFlow:
        from interrolang.methods.inside import attention

        weights = attention.attention_weights(context.workspace.anatomy, row.texts)[: self.layer]
        if self.method == "raw":
            return WordFlow.of(
                row, (weights[-1, self.head - 1] if self.head else weights[-1].mean(0)).astype(float), context
            )
        if self.method == "rollout":
            return WordFlow.of(row, attention.rollout(attention.with_residual(weights)), context)
        if weights.shape[-1] > limits.TOKENS_IN_A_FLOW:
            raise QueryError(f"Flow is traced for at most {limits.TOKENS_IN_A_FLOW} tokens. Try method=rollout.")
        flows = attention.flow(attention.with_residual(weights))
        return WordFlow.of(row, flows[None] / flows.sum(), context)

    def _habits(self, context: Context) -> Habits:
        from interrolang.methods.inside.attention import HABITS, head_habits

        rows = sampled(context, _WORDS_SAMPLED, _LEAST_SAMPLED)
        shares, even = head_habits(context.workspace.anatomy, [row.texts for row in rows])
        heads = [
            Head(layer + 1, head + 1, dict(zip(HABITS, shares[layer, head].tolist(), strict=True)))
            for layer, head in np.ndindex(shares.shape[:2])
            if self.layer in (None, layer + 1) and self.head in (None, head + 1)
        ]
        return Habits(len(rows), dict(zip(HABITS, even.tolist(), strict=True)), heads)

    def describe(self, result: Items[WordFlow] | Habits, context: Context) -> Iterator[Block]:
        if isinstance(result, Habits):
            yield from _describe_habits(result, context)
        else:
            layer = self.layer or len(context.workspace.anatomy.layers)
            raw = f"In layer {layer}, " + (f"head {self.head}" if self.head else "averaged over the heads")
            where = raw if self.method == "raw" else f"By attention {self.method} up to layer {layer}"
            for item in result.items:
                yield from item.describe(where, "attends most to", context)
        count = result.texts if isinstance(result, Habits) else len(result.items)
        yield Text(
            sentences(
                "Attention shows where the model looks, which need not be what decides.", sample_note(count, context)
            ),
            aside=True,
        )

    def suggest(self, result: Items[WordFlow] | Habits, context: Context) -> Iterator[Suggestion]:
        if isinstance(result, Habits):
            yield suggestion("Which heads can be switched off?", context.same_texts, "ablate")
            return
        yield suggestion("Show the attention rollout", context.same_texts, "attention", method="rollout")
        yield suggestion("How do the words mix, by value zeroing?", context.same_texts, "mixing")
        yield suggestion("What does each head tend to attend to?", None, "attention")


def _describe_habits(result: Habits, context: Context) -> Iterator[Block]:
    ranked = sorted(result.heads, key=lambda head: -head.shares[result.habit_of(head)])
    clearest = {result.habit_of(head): head for head in reversed(ranked)}
    listed = (
        result.heads if len(result.heads) <= _HEADS_LISTED else [head for head in ranked if head in clearest.values()]
    )
    first, habit = ranked[0], result.habit_of(ranked[0])
    yield Text(
        f"The clearest habit is that of head {first.head} in layer {first.layer}: it gives"
        f" {percent(first.shares[habit])} of a word's attention to {habit}, where even attention would give"
        f" {percent(result.even[habit])}."
    )
    rows = [
        (h.layer, h.head, own, percent(h.shares[own]), percent(result.even[own]))
        for h in listed
        for own in [result.habit_of(h)]
    ]
    yield Table(["Layer", "Head", "Attends to", "Share", "If even"], rows)
    values = [[head.shares[habit] for head in result.heads] for habit in result.even]
    if len(result.heads) <= _HEADS_LISTED:
        yield Grid(
            "Share of attention, by layer.head",
            list(result.even),
            [f"{h.layer}.{h.head}" for h in result.heads],
            values,
        )
        return
    layers = sorted({head.layer for head in result.heads})
    means = [
        [float(np.mean([h.shares[own] for h in result.heads if h.layer == layer])) for layer in layers]
        for own in result.even
    ]
    yield Grid(
        "Mean share of attention, by layer. Name a layer to see its heads",
        list(result.even),
        list(map(str, layers)),
        means,
    )
