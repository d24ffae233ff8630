from collections.abc import Iterator
from statistics import fmean

from interrolang.blocks import Block, Reveals, Sheet, Table, Text
from interrolang.operation import ClassName, Context, Items, Mentions, Operation, Scope
from interrolang.phrasing import percent

from ..wording import excerpt, probability_chart, sentences
from .predict import MOST_LISTED, Predicted, listed_rows, predict_rows, prediction_sheet


class Likelihood(Operation[Items[Predicted]]):
    name = "likelihood"
    group = "Prediction"
    purpose = "give the probabilities"
    examples = ["How sure is it about id 8?"]
    scope = Scope.FOCUS
    reads_every_row_with = ("model",)

    class_: ClassName = None

    def run(self, context: Context) -> Items[Predicted]:
        return predict_rows(context)

    def describe(self, result: Items[Predicted], context: Context) -> Iterator[Block]:
        items = result.items
        asked = [(self.class_ or item.label, item.probabilities[self.class_ or item.label]) for item in items]
        if len(items) == 1:
            (name, probability), item = asked[0], items[0]
            instead = f"It predicts {item.label}." if name != item.label else "That is its prediction."
            said = f"The model gives {name} a probability of {percent(probability)} for {item.row.name}."
            yield Text(sentences(said, instead), reveals=Reveals.PREDICTION)
            yield context.picture(item.row)
            yield probability_chart("Probabilities", item.probabilities)
        else:
            values = [probability for _, probability in asked]
            yield Text(
                f"Over {len(items):,} texts, the model gives {self.class_ or 'the class it predicts'} a probability of "
                f"{percent(fmean(values))} on average, from {percent(min(values))} to {percent(max(values))}.",
                reveals=Reveals.PREDICTION,
            )
            yield self._overview(items, asked)
        yield Text("A model can be very sure and still be wrong.", aside=True, reveals=Reveals.NOTHING)

    def _overview(self, items: list[Predicted], asked: list[tuple[str, float]]) -> Block:
        if len(items) > MOST_LISTED:
            means = {name: fmean(item.probabilities[name] for item in items) for name in items[0].probabilities}
            return probability_chart("Average probabilities", means)
        rows = [
            (item.row.short_name, excerpt(item.row, 100), name, percent(probability))
            for item, (name, probability) in zip(items, asked, strict=True)
        ]
        return Table(["id", "Text", "Class", "Probability"], rows, reveals=Reveals.PREDICTION)

    def sheet(self, result: Items[Predicted], context: Context) -> Sheet | None:
        return prediction_sheet(result, context)

    def mentions(self, result: Items[Predicted], context: Context) -> Mentions:
        return listed_rows(context)
