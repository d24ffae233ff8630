"""How the datasheet and the model card are shown."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from interrolang.blocks import Block, Reveals, Table, Text
from interrolang.phrasing import capitalised

NOT_RECORDED = "not recorded"
_TITLES = {"lr": "learning rate", "trained_on": "training data", "base_model": "base model", "loss": "loss function"}


@dataclass(frozen=True)
class Card:
    fields: dict[str, str | None]
    """None where neither the source nor the user's config records a value."""


def card_of(facts: Mapping[str, str | None], field: str | None) -> Card:
    return Card({field: facts.get(field)} if field else dict(facts))


def describe_card(card: Card, owner: str, summary: str) -> Iterator[Block]:
    titled = [(_TITLES.get(name, name), value or NOT_RECORDED) for name, value in card.fields.items()]
    if len(titled) == 1:
        title, value = titled[0]
        yield Text(f"The {owner}'s {title}: {value.rstrip('.')}.", reveals=Reveals.NOTHING)
        return
    yield Text(summary, reveals=Reveals.NOTHING)
    yield Table(["Field", "Value"], [(capitalised(title), value) for title, value in titled], reveals=Reveals.NOTHING)
