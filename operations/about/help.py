import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import get_args

from interrolang.blocks import Block, Reveals, Table, Text
from interrolang.operation import Context, Group, Operation, Scope
from interrolang.phrasing import listing

_TITLES = {"About": "This tool", "Perturbation": "Edits", "Inside": "The inside"}


@dataclass(frozen=True)
class Available:
    operations: list[str]


class Help(Operation[Available]):
    name = "help"
    group = "About"
    purpose = "list what you can ask"
    examples = ["What can I ask?"]
    scope = Scope.NO_TEXTS

    def run(self, context: Context) -> Available:
        available = [kind for kind in context.operations.values() if kind.is_available(context.workspace)]
        return Available([kind.name for kind in sorted(available, key=lambda kind: get_args(Group).index(kind.group))])

    def describe(self, result: Available, context: Context) -> Iterator[Block]:
        kinds = [context.operations[name] for name in result.operations]
        rows = context.workspace.data.test
        id = str(rows[min(8, len(rows) - 1)].id if rows else 8)
        yield Text(
            "Ask in your own words about one text (by its id, or your own in quotes), about a group such as "
            "“the wrong ones” or “texts that contain plot”, or about all the data.",
            reveals=Reveals.NOTHING,
        )
        asks = {
            group: [kind.examples[0] for kind in own if kind.name not in ("help", "smalltalk")]
            for group, own in groupby(kinds, lambda kind: kind.group)
        }
        yield Table(
            ["Topic", "Ask, for example"],
            [
                (_TITLES.get(group, group), re.sub(r"(?<=id )8\b", lambda _: id, " · ".join(own)))
                for group, own in asks.items()
            ],
            reveals=Reveals.NOTHING,
        )
        lacking = [k.name for k in context.operations.values() if k not in kinds]
        needs = f" Not possible with this model and data: {listing(lacking)}." if lacking else ""
        yield Text(
            f"Follow up with “why?”, “and 12?” or “the second one”. Queries work too: wrong | count.{needs}",
            aside=True,
            reveals=Reveals.NOTHING,
        )
