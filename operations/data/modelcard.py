from collections.abc import Iterator
from typing import Literal

from interrolang.blocks import Block
from interrolang.operation import Context, Operation, Scope
from interrolang.phrasing import listing

from .cards import Card, card_of, describe_card


class ModelCard(Operation[Card]):
    name = "modelcard"
    group = "Data"
    purpose = "describe the model"
    examples = ["Tell me about the model"]
    scope = Scope.NO_TEXTS

    field: Literal["name", "task", "epochs", "lr", "loss", "optimizer"] | None = None

    def run(self, context: Context) -> Card:
        workspace = context.workspace
        classes = workspace.model.classes if workspace.model.has_head else ()
        facts = {
            **dict.fromkeys(type(workspace.settings.modelcard).model_fields),
            "name": workspace.model_name,
            "task": f"sorting texts into {len(classes)} classes: {listing(classes)}" if classes else "not to classify",
            "classes": listing(classes),
            **workspace.model_facts,
        }
        return card_of(facts, self.field)

    def describe(self, result: Card, context: Context) -> Iterator[Block]:
        summary = f"The model is {result.fields.get('name')}. Its task is {result.fields.get('task')}."
        return describe_card(result, "model", summary)
