"""How `attention` and `mixing` show what one text's tokens take from each other."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from interrolang.blocks import Block, Grid, Text
from interrolang.dataset.rows import Row
from interrolang.methods.faithfulness import faith_of, faith_of_chance
from interrolang.methods.passage import Passage
from interrolang.models.classifier import Floats
from interrolang.operation import NOT_IN_RESULTS, Context, RowItem
from interrolang.phrasing import listing, percent, quoted
from interrolang.words import Word

from ..wording import sentences

_MOST_DRAWN = 28


@dataclass(frozen=True)
class WordFlow(RowItem):
    words: list[str]
    """After them come the start token and the separators."""
    scores: list[float]
    """What the start token, from which the prediction is made, takes from each."""
    matrix: list[list[float]]
    """The same for each word."""
    even: float
    """What a word would get on average, if all tokens got the same."""
    fall_without_top: float | None
    fall_without_random: float | None
    places: list[Word] = field(metadata=NOT_IN_RESULTS)

    @classmethod
    def of(cls, row: Row, by_token: Floats, context: Context) -> Self:
        """`by_token` has a row for every token, or only for the first."""
        from interrolang.methods.attribution.by_word import token_shares

        model = context.workspace.anatomy.model
        passage = Passage.of(model, row.texts)
        words = token_shares(passage, model.tokens(row.texts))
        is_start = np.arange(words.shape[1]) == 0
        taken = by_token @ np.vstack([words, is_start, (words.sum(axis=0) == 0) & ~is_start]).T
        matrix = words @ taken / np.maximum(words.sum(axis=1, keepdims=True), 1e-9) if len(taken) > 1 else taken[:0]
        scores, is_tested = taken[0, : len(passage)], model.has_head and len(passage) > 1
        return cls(
            row,
            [word.text for word in passage.words],
            taken[0].tolist(),
            matrix.tolist(),
            float(words.sum() / words.size),
            faith_of(passage, scores).comprehensiveness if is_tested else None,
            faith_of_chance(passage).comprehensiveness if is_tested else None,
            list(passage.words),
        )

    def describe(self, where: str, verb: str, context: Context) -> Iterator[Block]:
        scored = list(zip(self.places, self.scores, strict=False))
        top = listing(
            f"{quoted(word.text)} ({percent(score)})" for word, score in sorted(scored, key=lambda pair: -pair[1])[:3]
        )
        yield Text(
            sentences(
                f"{where}, the start token of {self.row.name} {verb} {top}. Spread evenly, a word would get"
                f" {percent(self.even)}. Another {percent(sum(self.scores[-2:]))} stays on the start token and the"
                " separators.",
                self._control(),
            )
        )
        yield context.picture(self.row, scored)
        if self.matrix:
            drawn = sorted(sorted(range(len(self.words)), key=lambda at: -self.scores[at])[:_MOST_DRAWN])
            names = [self.words[at] for at in drawn]
            which = "Each word" if len(drawn) == len(self.words) else f"Each of the top {len(drawn)} words"
            values = [[self.matrix[at][other] for other in (*drawn, -2, -1)] for at in drawn]
            yield Grid(
                f"{which} (row), and what it takes from each (column)", names, [*names, "[start]", "[end]"], values
            )

    def _control(self) -> str:
        if self.fall_without_top is None or self.fall_without_random is None:
            return ""
        return (
            "As a control, deleting the top words moves the prediction's probability by"
            f" {-100 * self.fall_without_top:+z.0f} points, and deleting random ones by"
            f" {-100 * self.fall_without_random:+z.0f}."
        )
