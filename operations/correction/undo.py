from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Text
from interrolang.errors import NotFoundError
from interrolang.operation import Context, Mentions, Operation, Scope
from interrolang.phrasing import counted

from .effects import in_words


@dataclass(frozen=True)
class Undone:
    undone: str
    left: int


class Undo(Operation[Undone]):
    name = "undo"
    group = "Correction"
    purpose = "take back the last correction"
    examples = ["Undo that"]
    scope = Scope.NO_TEXTS

    def run(self, context: Context) -> Undone:
        corrections = context.workspace.corrections
        if not corrections:
            raise NotFoundError("There is no correction to take back.")
        return Undone(in_words(corrections[-1]), len(corrections) - 1)

    def describe(self, result: Undone, context: Context) -> Iterator[Block]:
        left = f"{counted(result.left, 'correction is', 'corrections are')} left."
        yield Text(f"I took back {result.undone}. {left if result.left else 'The model and the data are as loaded.'}")

    def mentions(self, result: Undone, context: Context) -> Mentions:
        return Mentions(corrections=context.workspace.corrections[:-1])
