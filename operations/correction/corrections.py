from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Sheet, Table, Text
from interrolang.dataset.corrections import key_of
from interrolang.operation import Context, Items, Operation, RowItem, Scope
from interrolang.phrasing import counted, listing

from ..sheets import sheet_of
from ..wording import excerpt
from .effects import in_words

_MOST_LISTED = 10


@dataclass(frozen=True)
class Corrected(RowItem):
    kind: str
    gold: str | None
    original_gold: str | None


class ListCorrections(Operation[Items[Corrected]]):
    name = "corrections"
    group = "Correction"
    purpose = "list the corrections"
    examples = ["Export my corrections"]
    scope = Scope.NO_TEXTS

    def run(self, context: Context) -> Items[Corrected]:
        workspace = context.workspace
        loaded = {key_of(row): row.gold for row in (workspace.original or workspace).all_rows}
        return Items(
            [
                Corrected(row, change.kind, row.gold, loaded.get(key_of(row)))
                for change in workspace.corrections
                for row in change.rows
            ]
        )

    def describe(self, result: Items[Corrected], context: Context) -> Iterator[Block]:
        corrections = context.workspace.corrections
        if not corrections:
            yield Text("You have made no correction. You can relabel a text, or have the model learn or unlearn one.")
            return
        yield Text(
            f"You have made {counted(len(corrections), 'correction')}: {listing(map(in_words, corrections), most=6)}."
        )
        rows = [
            (item.kind, item.row.short_name, excerpt(item.row, 90), item.original_gold or "", item.gold or "")
            for item in result.items[-_MOST_LISTED:]
        ]
        yield Table(["Correction", "id", "Text", "Label as loaded", "Label"], rows)

    def sheet(self, result: Items[Corrected], context: Context) -> Sheet | None:
        columns = ["correction", "original_label", "label"]
        return sheet_of(result.items, context, columns, lambda item: (item.kind, item.original_gold, item.gold))
