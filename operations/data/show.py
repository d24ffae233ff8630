from collections.abc import Iterator
from dataclasses import dataclass

from interrolang import limits
from interrolang.blocks import Block, Reveals, Sheet, Table, Text
from interrolang.dataset.rows import filter_for
from interrolang.operation import Context, Items, Mentions, Operation, RowItem, Scope, Suggestion, Top, suggestion
from interrolang.phrasing import capitalised, counted
from interrolang.selection import asks_the_model

from ..sheets import sheet_of
from ..wording import excerpt, with_probability


@dataclass(frozen=True)
class Shown(RowItem):
    gold: str | None


class Show(Operation[Items[Shown]]):
    name = "show"
    group = "Data"
    purpose = "show the texts"
    examples = ["Show me three that it got right"]
    scope = Scope.ANY
    reads_with_model = False

    top: Top = 10

    def run(self, context: Context) -> Items[Shown]:
        all_named = "top" not in self.model_fields_set and context.is_sized
        return Items([Shown(row, row.gold) for row in context.rows[: limits.TOP if all_named else self.top]])

    def describe(self, result: Items[Shown], context: Context) -> Iterator[Block]:
        rows = [item.row for item in result.items]
        if len(context.rows) == 1:
            gold = f", whose gold label is {rows[0].gold}" if rows[0].gold else ""
            yield Text(f"Here is {'your text' if rows[0].id is None else rows[0].name}{gold}.", reveals=Reveals.GOLD)
            yield context.picture(rows[0])
            if others := [f"{name}: {value}" for name, value in rows[0].others.items() if value]:
                yield Text(capitalised(" · ".join(others)), aside=True)
            return
        total = counted(len(context.rows), "text")
        yield Text(
            f"Here are the first {len(rows):,} of {total}."
            if len(rows) < len(context.rows)
            else f"Here are the {total}."
        )
        columns: dict[str, list[str]] = {"id": [row.short_name for row in rows], "Text": [excerpt(row) for row in rows]}
        if context.workspace.data.has_gold:
            columns["Gold label"] = [row.gold or "" for row in rows]
        if asks_the_model(context.filter):
            columns["Prediction"] = [with_probability(prediction) for prediction in context.workspace.predict(rows)]
        yield Table(list(columns), list(zip(*columns.values(), strict=True)))

    def sheet(self, result: Items[Shown], context: Context) -> Sheet | None:
        items = result.items if "top" in self.model_fields_set else [Shown(row, row.gold) for row in context.rows]
        others = context.workspace.data.other_columns
        return sheet_of(items, context, ["gold", *others], lambda item: (item.gold, *map(item.row.others.get, others)))

    def mentions(self, result: Items[Shown], context: Context) -> Mentions:
        rows = [item.row for item in result.items]
        if len(context.rows) == 1:
            return Mentions()
        only_these = context.filter is None or ("top" in self.model_fields_set and len(rows) < len(context.rows))
        return Mentions(listed=rows, group=filter_for(rows) if only_these else None)

    def suggest(self, result: Items[Shown], context: Context) -> Iterator[Suggestion]:
        row = result.items[0].row
        yield suggestion(f"What does the model predict for {row.name}?", filter_for([row]), "predict")
