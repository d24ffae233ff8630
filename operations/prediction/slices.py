from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from interrolang.blocks import Bar, Block, Chart, Sheet, Text
from interrolang.dataset.rows import filter_for
from interrolang.methods.intervals import Interval, wilson
from interrolang.methods.slicing import Group, Weak, plain_groups, weak_groups
from interrolang.methods.topics import find_topics
from interrolang.operation import NOT_IN_RESULTS, Context, Mentions, Operation, Suggestion, suggestion
from interrolang.phrasing import counted, listing, percent, quoted, shorten
from interrolang.query.filters import And, Filter, Outcome, conjuncts, join

from ..wording import sentences, with_interval
from .outcomes import Outcomes, unlabelled_note

_TEXTS_A_TOPIC, _MOST_TOPICS = 40, 24


@dataclass(frozen=True)
class Slice:
    kind: str
    name: str
    filter: str
    count: int
    errors: int
    accuracy: float
    interval: Interval
    accuracy_elsewhere: float
    p_value: float
    selects: Filter = field(metadata=NOT_IN_RESULTS)

    def __str__(self) -> str:
        name = shorten(self.name, 50)
        said = {"word": quoted(name), "topic": f"the topic {quoted(name)}", "label": f"the gold label {name}"}
        return f"texts with {said.get(self.kind, name)}"


@dataclass(frozen=True)
class WeakSpots:
    count: int
    accuracy: float
    tested: dict[str, int]
    slices: list[Slice]


def weak_spots(outcomes: Outcomes, context: Context, further: Sequence[Group] = ()) -> WeakSpots:
    rows, is_wrong = outcomes.rows, outcomes.is_wrong
    found, tested = weak_groups([*plain_groups(rows), *further], is_wrong)

    def described(weak: Weak) -> Slice:
        group, size = weak.group, len(weak.group.members)
        selects = context.narrowed(group.filter) if group.filter else filter_for([rows[at] for at in group.members])
        right, elsewhere = size - weak.errors, 1 - (int(is_wrong.sum()) - weak.errors) / (len(rows) - size)
        figures = size, weak.errors, right / size, wilson(right, size), elsewhere, weak.p_value
        return Slice(group.kind, group.name, str(selects), *figures, selects)

    return WeakSpots(len(rows), 1 - float(is_wrong.mean()), dict(tested), list(map(described, found)))


class Slices(Operation[WeakSpots]):
    name = "slices"
    group = "Prediction"
    purpose = "find where the model is weak"
    examples = ["Where is the model weak?"]
    needs_gold = True
    reads_every_row_with = ("model", "sentence_encoder")

    def run(self, context: Context) -> WeakSpots:
        outcomes = Outcomes.of(context)
        count = min(_MOST_TOPICS, len(outcomes.rows) // _TEXTS_A_TOPIC)
        texts = [row.texts for row in outcomes.rows]
        topics = find_topics(texts, context.workspace.meanings_of(outcomes.rows), count) if count > 1 else []
        return weak_spots(outcomes, context, [Group("topic", topic.name, topic.members, None) for topic in topics])

    def found(self, result: WeakSpots) -> bool:
        return bool(result.slices)

    def describe(self, result: WeakSpots, context: Context) -> Iterator[Block]:
        if result.slices:
            first = result.slices[0]
            yield Text(
                f"The clearest weak spot is {first}: the model gets {percent(first.accuracy)} of those"
                f" {first.count:,} right, against {percent(first.accuracy_elsewhere)} of the others."
            )
            whole = wilson(result.accuracy * result.count, result.count)
            spots = [(f"{spot} ({spot.count:,})", spot.accuracy, spot.interval) for spot in result.slices]
            bars = [
                Bar(name, value, with_interval(value, interval), interval)
                for name, value, interval in [*spots, (f"all texts ({result.count:,})", result.accuracy, whole)]
            ]
            yield Chart("Accuracy, with its 95% interval", bars, full=1)
        else:
            yield Text(
                f"I found no group in {context.subject} where the model errs more than chance would explain. A small or"
                f" mild weak spot may not show in {counted(result.count, 'text')}."
            )
        if result.tested:
            kinds = listing(f"{count:,} by {kind}" for kind, count in result.tested.items())
            yield Text(
                sentences(
                    f"I tested groups ({kinds}), allowing for that many tries.",
                    "A group may only go along with the cause, and was picked for looking bad." * bool(result.slices),
                ),
                aside=True,
            )
        yield from unlabelled_note(result.count, context)

    def sheet(self, result: WeakSpots, context: Context) -> Sheet | None:
        header = ["kind", "name", "texts", "errors", "accuracy", "low", "high", "corrected_p_value"]
        rows = [(s.kind, s.name, s.count, s.errors, s.accuracy, *s.interval, s.p_value) for s in result.slices]
        return Sheet(header, lambda: rows) if rows else None

    def mentions(self, result: WeakSpots, context: Context) -> Mentions:
        return Mentions(group=result.slices[0].selects if result.slices else None)

    def suggest(self, result: WeakSpots, context: Context) -> Iterator[Suggestion]:
        for spot in result.slices[:2]:
            yield suggestion(
                f"Show the mistakes on {spot}", join(And, [*conjuncts(spot.selects), Outcome(False)]), "show"
            )
