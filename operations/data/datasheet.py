from collections.abc import Iterator
from typing import Literal

from interrolang.blocks import Block, Reveals, Text
from interrolang.errors import UnsupportedError
from interrolang.operation import Context, Operation, Scope, Suggestion, suggestion
from interrolang.phrasing import counted, listing
from interrolang.query.filters import Split, conjuncts

from .cards import Card, card_of, describe_card


class Datasheet(Operation[Card]):
    name = "datasheet"
    group = "Data"
    purpose = "describe the dataset"
    examples = ["Tell me about the data"]
    scope = Scope.NO_TEXTS

    field: Literal["name", "source", "language", "size"] | None = None

    def run(self, context: Context) -> Card:
        workspace, data = context.workspace, context.workspace.data
        if _about_training(context):
            name = data.train_name or workspace.model_facts.get("trained_on")
            size = counted(len(data.train), "text") if data.train else None
            return card_of({"name": name, "source": None, "language": None, "size": size}, self.field)
        if not data.test:
            raise UnsupportedError("No data is loaded. Start with --data FILE.")
        training = f" to evaluate on, and {len(data.train):,} training texts" if data.train else ""
        facts = {
            **workspace.settings.datasheet.model_dump(),
            "name": workspace.data_name,
            "size": counted(len(data.test), "text") + training,
            "columns": listing([*data.text_columns, *data.other_columns]),
            "gold labels": listing(sorted({row.gold for row in data.test if row.gold})) or "none",
        }
        return card_of(facts, self.field)

    def describe(self, result: Card, context: Context) -> Iterator[Block]:
        if _about_training(context):
            name = result.fields.get("name")
            summary = f"The training data is {name}." if name else "What the model was trained on is not recorded."
            yield from describe_card(result, "training data", summary)
            if not context.workspace.data.train:
                yield Text(
                    "The training texts are not loaded. Start with --train FILE.", aside=True, reveals=Reveals.NOTHING
                )
            return
        yield from describe_card(
            result, "dataset", f"The data is {result.fields.get('name')}: {result.fields.get('size')}."
        )
        for notice in context.workspace.notices():
            yield Text(notice, aside=True, reveals=Reveals.NOTHING)

    def suggest(self, result: Card, context: Context) -> Iterator[Suggestion]:
        yield suggestion("Show me some texts", None, "show")
        yield suggestion("How many are in each class?", None, "labels")
        yield suggestion("How long are the texts?", None, "stats")


def _about_training(context: Context) -> bool:
    return Split("train") in conjuncts(context.filter)
