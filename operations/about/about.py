from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Reveals, Text
from interrolang.operation import Context, Operation, Scope
from interrolang.phrasing import counted, listing


@dataclass(frozen=True)
class Setup:
    model: str
    classes: tuple[str, ...]
    data: str
    count: int


class About(Operation[Setup]):
    name = "about"
    group = "About"
    purpose = "say what this is"
    examples = ["What is this?"]
    scope = Scope.NO_TEXTS

    def run(self, context: Context) -> Setup:
        workspace = context.workspace
        return Setup(workspace.model_name, workspace.model.classes, workspace.data_name, len(workspace.data.test))

    def describe(self, result: Setup, context: Context) -> Iterator[Block]:
        data = (
            f"The data is {result.data}, with {counted(result.count, 'text')}."
            if result.count
            else "No data is loaded."
        )
        task = f", which sorts texts into {listing(result.classes)}" if context.workspace.model.has_head else ""
        yield Text(
            "I am InterroLang. I answer questions about a text classifier, by running it: what it predicts, why, and"
            f" where it fails. The model here is {result.model}{task}. {data}",
            reveals=Reveals.NOTHING,
        )
        for notice in context.workspace.notices():
            yield Text(notice, aside=True, reveals=Reveals.NOTHING)
