"""What an operation is. Its typed fields are its arguments in the query language."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from interrolang import limits
from interrolang.blocks import Block, Heatmap, Reveals, Sheet, Text
from interrolang.corrected import corrected
from interrolang.dataset.corrections import Corrections
from interrolang.dataset.rows import Row, filter_for
from interrolang.errors import NotFoundError, QueryError, UnsupportedError
from interrolang.phrasing import counted
from interrolang.progress import in_parts
from interrolang.query import filters as f
from interrolang.query.english import subject
from interrolang.query.queries import Query, Step, Value
from interrolang.render.text import plain_text
from interrolang.words import Word
from interrolang.workspace import Reader, Workspace

Group = Literal["About", "Data", "Prediction", "Explanation", "Perturbation", "Correction", "Inside"]
Top = Annotated[int, Field(ge=1, le=limits.TOP)]
ClassName = Annotated[str | None, Field(alias="class")]
Order = Literal["most", "least"]

_ROOM_FOR_ITEMS = 2200
"""In characters, so that with its remarks an answer fits a screen."""

NOT_IN_RESULTS = {"in_results": False}
"""As a dataclass field's metadata: the field serves the operation's own wording, and is left out of `results`."""


class Scope(Enum):
    NO_TEXTS = auto()
    MANY = auto()
    """Sums up a subset."""
    ANY = auto()
    """As much about one text as about many."""
    FOCUS = auto()
    """Like ANY, but a question that names no texts is about the focus."""
    EACH = auto()
    """Like FOCUS, and works text by text."""


@dataclass(frozen=True)
class Suggestion:
    question: str
    query: Query


def suggestion(question: str, filter: f.Filter | None, operation: str, **arguments: Value) -> Suggestion:
    return Suggestion(question, Query(filter, (Step(operation, arguments),)))


@dataclass(frozen=True)
class Mentions:
    """What a later turn can point at."""

    listed: Sequence[Row] = ()
    """For "the second one"."""
    edits: Sequence[Row] = ()
    """For "that counterfactual"."""
    group: f.Filter | None = None
    """For "those", where that is not the selection."""
    corrections: Corrections | None = None
    """All that hold from now on, where the operation changes them."""


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    operations: Mapping[str, "type[Operation[Any]]"]
    filter: f.Filter | None = None
    rows: Sequence[Row] = ()
    utterance: str = ""
    previous_step: Step | None = None
    is_preview: bool = False

    @property
    def subject(self) -> str:
        if self.is_preview:
            return "the sample"
        return self.rows[0].name if len(self.rows) == 1 and self.filter else subject(self.filter)

    @property
    def is_sized(self) -> bool:
        """Whether the user has named the texts, or said how many."""
        return any(_is_sized(part) for part in f.conjuncts(self.filter))

    @property
    def same_texts(self) -> f.Filter | None:
        """A filter that later turns can use and narrow: a sample or an extreme is pinned to its ids."""
        picked = f.has_leaf(self.filter, f.Random, f.Extreme) and self.rows
        return filter_for(self.rows) if picked else self.filter

    def narrowed(self, filter: f.Filter) -> f.Filter:
        """The selected texts for which `filter` holds too."""
        return f.join(f.And, [*f.conjuncts(self.same_texts), filter])

    def with_corrections(self, corrections: Corrections) -> Workspace:
        return corrected(self.workspace, corrections)

    def require_rows(self) -> None:
        if not self.rows and not self.workspace.all_rows:
            raise UnsupportedError("No data is loaded. Give me a text of your own, or start with --data FILE.")
        if not self.rows:
            raise NotFoundError(f"No text matches. I looked for {self.subject}.")

    def labelled_rows(self) -> list[Row]:
        self.workspace.require_gold()
        rows = [row for row in self.rows if row.gold is not None]
        if not rows:
            raise NotFoundError(f"There is no gold label for {self.subject}.")
        return rows

    def picture(self, row: Row, scores: Sequence[tuple[Word, float]] = (), towards: str = "") -> Heatmap:
        read = self.workspace.model.read_spans(row.texts)
        reveals = Reveals.PREDICTION if scores else Reveals.NOTHING
        return Heatmap(self.workspace.field_names(row), row.texts, read, scores, towards, reveals=reveals)

    def blind_picture(self, row: Row, scores: Sequence[tuple[Word, float]]) -> Heatmap:
        """Shows how much each word weighs, and not on which side."""
        largest = max((abs(score) for _, score in scores), default=0) or 1
        weights = [(word, abs(score) / largest) for word, score in scores]
        return replace(self.picture(row, weights), reveals=Reveals.NOTHING)


def _is_sized(filter: f.Filter) -> bool:
    return not isinstance(filter, f.Not) and f.has_leaf(filter, f.Ids, f.OwnText, f.Random, f.Extreme)


Result = TypeVar("Result")


class Operation(BaseModel, ABC, Generic[Result]):
    """`Result` is a dataclass, whose fields become the step's entry in `results`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: ClassVar[str]
    group: ClassVar[Group]
    purpose: ClassVar[str]
    """Completes "I will …", such as "count the texts"."""
    examples: ClassVar[Sequence[str]]
    """Ways to ask for it. The first is shown in the help."""
    scope: ClassVar[Scope] = Scope.MANY
    default_split: ClassVar[f.SplitName] = "test"
    """What a filter that names no split looks at."""
    needs_gold: ClassVar[bool] = False
    needs_head: ClassVar[bool] = True
    """Whether, if it reads texts with the model, it needs predictions."""
    reads_with_model: ClassVar[bool] = True
    """Whether the answer depends on how much of a text the model reads."""
    reads_every_row_with: ClassVar[Sequence[Reader]] = ()
    """Until these have read the rows, the browser shows the answer for a sample."""
    answers_empty: ClassVar[bool] = False
    contrasts: ClassVar[bool] = False
    """Whether it sets texts against each other, so that in "it and id 5" both count."""
    explains_blind: ClassVar[bool] = False
    """Whether `describe_blind` is written, so that a study can offer the operation while it hides the prediction."""

    @classmethod
    def is_available(cls, workspace: Workspace) -> bool:
        needs_head = cls.needs_head and cls.reads_with_model and cls.scope is not Scope.NO_TEXTS
        return (workspace.data.has_gold or not cls.needs_gold) and (workspace.model.has_head or not needs_head)

    def needs_rows(self) -> bool:
        return self.scope is not Scope.NO_TEXTS and not self.answers_empty

    @abstractmethod
    def run(self, context: Context) -> Result: ...

    @abstractmethod
    def describe(self, result: Result, context: Context) -> Iterable[Block]:
        """A plain sentence first."""

    def describe_blind(self, result: Result, context: Context) -> Iterable[Block]:
        """The answer about one text, such that it would read the same whichever class had been predicted."""
        return ()

    def sheet(self, result: Result, context: Context) -> Sheet | None:
        """The whole result to download. Without it, the tables and charts that are shown can be."""
        return None

    def refuse_too_many(self, rows: Sequence[Row]) -> None:
        """For work that is done text by text."""
        if len(rows) > limits.TEXTS_EXAMINED:
            raise QueryError(f"{self.name} takes at most {limits.TEXTS_EXAMINED:,} texts in a turn.")

    def found(self, result: Result) -> bool:
        return True

    def mentions(self, result: Result, context: Context) -> Mentions:
        return Mentions()

    def suggest(self, result: Result, context: Context) -> Iterable[Suggestion]:
        """Next questions that follow from this result. General ones are added to them."""
        return ()


@dataclass(frozen=True)
class RowItem:
    row: Row


@dataclass(frozen=True)
class Match(RowItem):
    score: float


Item = TypeVar("Item", bound=RowItem)


@dataclass(frozen=True)
class Items(Generic[Item]):
    items: list[Item]


class EachText(Operation[Items[Item]], Generic[Item]):
    """An operation that is too costly for a whole subset, unless the user has asked for that many texts."""

    scope = Scope.EACH
    texts_shown: ClassVar[int] = 5
    texts_sampled: ClassVar[int] = 0
    """Of a large subset, where that is more than are shown."""

    @abstractmethod
    def examine(self, row: Row, context: Context) -> Item: ...

    @abstractmethod
    def describe_item(self, item: Item, context: Context) -> Iterable[Block]: ...

    def footnote(self, items: Sequence[Item], context: Context) -> str:
        """A remark on the method, made once."""
        return ""

    def summarise(self, items: Sequence[Item], context: Context) -> str:
        return f"Here is the answer for {counted(len(items), 'text')}."

    def run(self, context: Context) -> Items[Item]:
        rows = context.rows
        if not context.is_sized and len(rows) > max(2 * self.texts_shown, self.texts_sampled):
            rows = random.Random(0).sample(rows, max(self.texts_shown, self.texts_sampled))
        self.refuse_too_many(rows)
        return Items([self.examine(row, context) for (row,) in in_parts(rows, 1, "Going through the texts")])

    def describe(self, result: Items[Item], context: Context) -> Iterator[Block]:
        items = result.items
        if len(items) > 1:
            yield Text(self.summarise(items, context))
        if len(items) < len(context.rows):
            yield Text(
                f"These are a random sample of the {len(context.rows):,} selected texts. "
                f"For more, name their ids or say how many (at most {limits.TEXTS_EXAMINED:,}).",
                aside=True,
            )
        all_asked_for, room, shown = context.is_sized and len(self._shown(items)) == len(items), _ROOM_FOR_ITEMS, 0
        for item in self._shown(items):
            blocks = list(self.describe_item(item, context))
            room -= len(plain_text(blocks))
            if room < 0 and shown and not all_asked_for:
                break
            shown += 1
            yield from blocks
        if shown < len(items):
            first = f"{shown} are" if shown > 1 else "is"
            yield Text(f"Only the first {first} shown. Ask for any other by its id.", aside=True)
        if footnote := self.footnote(items, context):
            yield Text(footnote, aside=True, reveals=Reveals.NOTHING)

    def mentions(self, result: Items[Item], context: Context) -> Mentions:
        return Mentions(listed=[item.row for item in self._shown(result.items)] if len(result.items) > 1 else ())

    def _shown(self, items: Sequence[Item]) -> Sequence[Item]:
        return items if len(items) <= 2 * self.texts_shown else items[: self.texts_shown]
