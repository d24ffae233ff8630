"""What the operations that open the model share. Methods are imported when they run, since they need torch."""

import random
from collections.abc import Mapping, Sequence
from typing import Annotated, Generic, TypeVar

from pydantic import Field

from interrolang.blocks import Plot, Series
from interrolang.dataset.rows import Row
from interrolang.operation import Context, Operation
from interrolang.workspace import Workspace

from ..sampling import first_holding

Result = TypeVar("Result")
NeuronNumber = Annotated[int, Field(ge=0)]


class Opening(Operation[Result], Generic[Result]):
    """Needs one of the architectures in the table."""

    group = "Inside"
    needs_head = False

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        return super().is_available(workspace) and workspace.model.can_be_opened


def sampled(context: Context, words: int, least: int) -> list[Row]:
    rows = context.rows
    return first_holding(random.Random(0).sample(rows, len(rows)), words, least)


def sample_note(count: int, context: Context) -> str:
    return f"This rests on a random {count:,} of the {len(context.rows):,} texts." if count < len(context.rows) else ""


def by_layer(title: str, measure: str, lines: Mapping[str, Sequence[float]], layers: Sequence[int]) -> Plot:
    series = [Series(name, list(zip(layers, values, strict=True)), joined=True) for name, values in lines.items()]
    return Plot(title, series, ("Layer (0 is the embeddings)", measure))
