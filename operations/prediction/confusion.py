from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from interrolang.blocks import Bar, Block, Chart, Reveals, Sheet, Table, Text
from interrolang.methods.metrics import confusion_matrix
from interrolang.operation import Context, Operation, Suggestion, suggestion
from interrolang.phrasing import counted, listing
from interrolang.query.filters import And, HasClass

from ..wording import MOST_BARS
from .outcomes import Confused, Outcomes, unlabelled_note

_LARGEST_MATRIX = 8


@dataclass(frozen=True)
class Matrix:
    classes: Sequence[str]
    matrix: list[list[int]]
    """Rows are gold labels, columns predictions."""
    confusions: list[Confused]


class Confusion(Operation[Matrix]):
    name = "confusion"
    group = "Prediction"
    purpose = "show which classes get confused"
    examples = ["Show the confusion matrix"]
    needs_gold = True
    reads_every_row_with = ("model",)

    def run(self, context: Context) -> Matrix:
        outcomes = Outcomes.of(context)
        return Matrix(
            outcomes.classes, confusion_matrix(outcomes.gold, outcomes.probabilities).tolist(), outcomes.confusions()
        )

    def describe(self, result: Matrix, context: Context) -> Iterator[Block]:
        total = sum(map(sum, result.matrix))
        if result.confusions:
            first = result.confusions[0]
            tied = [kind for kind in result.confusions if kind.count == first.count]
            kinds = f"confusion is {first}" if len(tied) == 1 else f"confusions are {listing(tied, most=3)}, each"
            yield Text(f"The commonest {kinds} with {first.count:,} of {counted(total, 'text')}.")
        else:
            yield Text(f"The model confuses no classes on {context.subject}.")
        if len(result.classes) <= _LARGEST_MATRIX:
            header = ["Gold label", *(f"Predicted {name}" for name in result.classes)]
            yield Table(
                header, [[name, *row] for name, row in zip(result.classes, result.matrix, strict=True)], shaded=True
            )
        elif result.confusions:
            yield Chart(
                "The commonest confusions",
                [Bar(str(kind), kind.count, str(kind.count)) for kind in result.confusions[:MOST_BARS]],
            )
            yield Text(
                f"The whole matrix of {len(result.classes)} classes is too large to draw.",
                aside=True,
                reveals=Reveals.NOTHING,
            )
        yield from unlabelled_note(total, context)

    def sheet(self, result: Matrix, context: Context) -> Sheet:
        rows = [[name, *row] for name, row in zip(result.classes, result.matrix, strict=True)]
        return Sheet(["gold", *(f"predicted {name}" for name in result.classes)], lambda: rows)

    def suggest(self, result: Matrix, context: Context) -> Iterator[Suggestion]:
        for kind in result.confusions[:2]:
            cell = And((HasClass("label", kind.gold), HasClass("predicted", kind.predicted)))
            yield suggestion(f"Show {kind}", context.narrowed(cell), "show")
