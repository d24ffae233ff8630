import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interrolang.blocks import Block, Sheet, Table, Text
from interrolang.dataset.rows import Row, filter_for, wording_of
from interrolang.methods.label_errors import likely_labels
from interrolang.operation import Context, Mentions, Operation, RowItem, Suggestion, Top, suggestion
from interrolang.phrasing import counted, listing, percent
from interrolang.progress import each_of

from ..sampling import first_holding
from ..sheets import sheet_of
from ..wording import excerpt, sentences
from .outcomes import Outcomes, unlabelled_note

_WORDS_OF_OTHERS = 8_000
"""Rows outside the selection teach the judges too."""
_EXAMPLES = 2


@dataclass(frozen=True)
class Suspect(RowItem):
    gold: str
    suggested: str
    score: float
    """The share of the judges' vote that goes against the gold label."""


@dataclass(frozen=True)
class Doubts:
    count: int
    items: list[Suspect]
    conflicts: list[list[Row]]
    """Copies of one text with different gold labels."""
    overlap: list[list[Row]]
    """Selected texts, each with its first copy in the other split."""


class Suspects(Operation[Doubts]):
    name = "suspects"
    group = "Prediction"
    purpose = "find likely label errors"
    examples = ["Which labels look wrong?"]
    needs_gold = True
    reads_every_row_with = ("model", "judge")

    top: Top = 5

    def run(self, context: Context) -> Doubts:
        workspace, outcomes = context.workspace, Outcomes.of(context)
        rows, classes, selected = outcomes.rows, outcomes.classes, set(outcomes.rows)
        others = [row for row in workspace.all_rows if row.gold is not None and row not in selected]
        known = [*rows, *first_holding(random.Random(0).sample(others, len(others)), _WORDS_OF_OTHERS, 0)]
        gold = np.array([classes.index(str(row.gold)) for row in known])
        vote = likely_labels(
            [row.texts for row in known],
            workspace.judge.embed_dataset([row.joined for row in known]),
            gold,
            workspace.model.probabilities([row.texts for row in known]),
        )[: len(rows)]
        doubt = 1 - vote[np.arange(len(rows)), outcomes.gold]
        vote[np.arange(len(rows)), outcomes.gold] = -1
        ranked = [
            Suspect(rows[at], str(rows[at].gold), classes[vote[at].argmax()], float(doubt[at]))
            for at in np.argsort(-doubt, kind="stable")[: self.top]
        ]
        copies = _copies(rows, workspace.all_rows)
        conflicts = [group for group in dict.fromkeys(copies.values()) if len({row.gold for row in group} - {None}) > 1]
        twins = {
            row: next((other for other in group if other.split != row.split), None) for row, group in copies.items()
        }
        overlap = [[row, twin] for row, twin in twins.items() if twin]
        return Doubts(len(rows), ranked, list(map(list, conflicts)), overlap)

    def describe(self, result: Doubts, context: Context) -> Iterator[Block]:
        first = result.items[0]
        yield Text(
            f"The most doubtful label is that of {first.row.name}: it says {first.gold}, where {first.suggested} may"
            " fit."
            if first.score > 0.5
            else f"No label in {context.subject} looks wrong. The least certain is that of {first.row.name}."
        )
        rows = [(s.row.short_name, excerpt(s.row, 120), s.gold, s.suggested, percent(s.score)) for s in result.items]
        yield Table(["id", "Text", "Gold label", "May fit", "Vote against"], rows)
        if not context.is_preview:
            yield Text(sentences(_conflicts(result.conflicts), _overlap(result, context)))
        yield Text(
            "Three judges vote: the model, texts of like meaning, and texts with the same words. They can all be wrong"
            " together, as on irony, so read a text before you relabel it.",
            aside=True,
        )
        yield from unlabelled_note(result.count, context)

    def sheet(self, result: Doubts, context: Context) -> Sheet | None:
        findings = [
            *(_Finding(item.row, "doubtful label", item.suggested, item.score) for item in result.items),
            *(_Finding(row, f"conflicting copy of {group[0].name}") for group in result.conflicts for row in group),
            *(_Finding(row, f"also occurs as {twin.name}") for row, twin in result.overlap),
        ]
        columns = ["gold", "finding", "suggested", "doubt"]
        return sheet_of(findings, context, columns, lambda x: (x.row.gold, x.finding, x.suggested, x.doubt))

    def mentions(self, result: Doubts, context: Context) -> Mentions:
        rows = [item.row for item in result.items]
        return Mentions(listed=rows, group=filter_for(rows))

    def suggest(self, result: Doubts, context: Context) -> Iterator[Suggestion]:
        first = result.items[0]
        named = filter_for([first.row])
        yield suggestion(f"Why does {first.row.name} get its prediction?", named, "rationale")
        if first.row.split:
            yield suggestion(
                f"Relabel {first.row.name} as {first.suggested}", named, "relabel", **{"class": first.suggested}
            )


@dataclass(frozen=True)
class _Finding(RowItem):
    finding: str
    suggested: str | None = None
    doubt: float | None = None


def _copies(rows: Sequence[Row], everything: Sequence[Row]) -> dict[Row, tuple[Row, ...]]:
    """For each of `rows` that has a copy, all the rows with its wording."""
    by_wording = defaultdict(list)
    for row in each_of(everything, "Looking for copies"):
        by_wording[" ".join(wording_of(row))].append(row)
    groups = {row: group for group in map(tuple, by_wording.values()) if group[1:] for row in group}
    return {row: groups[row] for row in rows if row in groups}


def _conflicts(groups: Sequence[Sequence[Row]]) -> str:
    if not groups:
        return "None of these texts has a copy with a different label."
    examples = "; ".join(
        listing(
            f"{row.name} ({gold})"
            for gold, row in list({row.gold: row for row in group[::-1] if row.gold}.items())[-2:]
        )
        for group in groups[:_EXAMPLES]
    )
    return (
        f"{counted(len(groups), 'text occurs', 'texts occur')} more than once with different labels, as in {examples}."
    )


def _overlap(result: Doubts, context: Context) -> str:
    if not context.workspace.data.train:
        return "Overlap with the training data was not checked, since none is loaded."
    if not result.overlap:
        return "None of these texts is in both the training and the evaluation data."
    names = listing((row.name for row, _ in result.overlap), most=4)
    return (
        f"{counted(len(result.overlap), 'of these texts is', 'of these texts are')} in both the training and the"
        f" evaluation data, which can flatter the scores: {names}."
    )
