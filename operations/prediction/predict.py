from collections.abc import Iterator
from dataclasses import dataclass

from interrolang.blocks import Block, Reveals, Sheet, Table, Text
from interrolang.dataset.rows import filter_for
from interrolang.operation import Context, Items, Mentions, Operation, RowItem, Scope, Suggestion, suggestion
from interrolang.phrasing import listing, percent

from ..sheets import sheet_of
from ..wording import class_counts, count_chart, excerpt, probability_chart, sentences, verdict, with_probability

MOST_LISTED = 20


@dataclass(frozen=True)
class Predicted(RowItem):
    label: str
    probabilities: dict[str, float]


def predict_rows(context: Context) -> Items[Predicted]:
    predictions = zip(context.rows, context.workspace.predict(context.rows), strict=True)
    return Items([Predicted(row, prediction.label, prediction.probabilities) for row, prediction in predictions])


def prediction_sheet(result: Items[Predicted], context: Context) -> Sheet | None:
    columns = ["gold", "prediction", *(f"p({name})" for name in context.workspace.model.classes)]
    return sheet_of(
        result.items, context, columns, lambda item: (item.row.gold, item.label, *item.probabilities.values())
    )


def listed_rows(context: Context) -> Mentions:
    return Mentions(listed=context.rows if 1 < len(context.rows) <= MOST_LISTED else ())


class Predict(Operation[Items[Predicted]]):
    name = "predict"
    group = "Prediction"
    purpose = "give the prediction"
    examples = ["What does the model say about id 8?"]
    scope = Scope.FOCUS
    reads_every_row_with = ("model",)

    def run(self, context: Context) -> Items[Predicted]:
        return predict_rows(context)

    def describe(self, result: Items[Predicted], context: Context) -> Iterator[Block]:
        items = result.items
        if len(items) == 1:
            item = items[0]
            said = (
                f"The model predicts {item.label} for {item.row.name}, with a probability of"
                f" {percent(item.probabilities[item.label])}."
            )
            yield Text(sentences(said, verdict(item.row, item.label)))
            yield context.picture(item.row)
            yield probability_chart("Probabilities", item.probabilities)
            return
        counts = class_counts(context.workspace.model.classes, (item.label for item in items))
        shares = [
            f"{name} for {count:,} ({percent(count / len(items))})" for name, count in counts.most_common() if count
        ]
        yield Text(
            f"Of {len(items):,} texts, the model predicts {listing(shares, most=5)}.", reveals=Reveals.PREDICTION
        )
        if len(items) > MOST_LISTED:
            yield count_chart("Predictions", counts, Reveals.PREDICTION)
            return
        header = ["id", "Text", "Prediction", "Gold label"][: 4 if any(item.row.gold for item in items) else 3]
        rows = [
            (item.row.short_name, excerpt(item.row, 100), with_probability(item), item.row.gold or "") for item in items
        ]
        yield Table(header, [row[: len(header)] for row in rows])

    def sheet(self, result: Items[Predicted], context: Context) -> Sheet | None:
        return prediction_sheet(result, context)

    def mentions(self, result: Items[Predicted], context: Context) -> Mentions:
        return listed_rows(context)

    def suggest(self, result: Items[Predicted], context: Context) -> Iterator[Suggestion]:
        item = result.items[0]
        if len(result.items) <= MOST_LISTED:
            yield suggestion(f"Why is {item.row.name} predicted {item.label}?", filter_for([item.row]), "rationale")
