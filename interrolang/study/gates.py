"""The one place that decides what a participant may ask and see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from interrolang.blocks import Block, Reveals, Table, blind_text
from interrolang.catalogue import Operations, arguments_of
from interrolang.dataset.rows import Row, filter_for
from interrolang.dialogue.gate import Gate
from interrolang.dialogue.state import State
from interrolang.errors import InterroLangError, StoppedError, UnsupportedError
from interrolang.operation import Context, Operation, Scope, Suggestion, suggestion
from interrolang.phrasing import capitalised, listing
from interrolang.query import filters as f
from interrolang.query.queries import Query, Step

_ALWAYS_ALLOWED = ("help", "define", "smalltalk")


@dataclass
class ConditionGate(Gate):
    """Allows a condition's operations. While a guess is ahead, no text of the participant's own reaches the model:
    it could be a copy of an item, however retyped."""

    operations: Operations
    allowed: Sequence[str]
    item: Row | None
    hidden: frozenset[str]
    """The item sets that are still to be guessed."""
    shown: dict[str, list[Block]] = field(default_factory=dict)
    """By operation, for the log."""

    @property
    def offered(self) -> list[str]:
        return [name for name in self.allowed if name not in _ALWAYS_ALLOWED]

    def start_from(self, state: State) -> State:
        return replace(state, focus=filter_for([self.item])) if self.item and not state.focus else state

    def admit(self, query: Query) -> Query:
        for step in query.steps:
            if step.operation not in (*self.offered, *_ALWAYS_ALLOWED):
                raise UnsupportedError(f"That is not available in this part of the study. {self._choices()}")
        if self.hidden and (f.has_leaf(query.filter, f.OwnText) or any(map(self._takes_words, query.steps))):
            raise UnsupportedError("Texts and edits of your own are not available in this part of the study.")
        by_text = any(self.operations[step.operation].scope in (Scope.EACH, Scope.FOCUS) for step in query.steps)
        return replace(query, filter=filter_for([self.item])) if self.item and by_text and not query.filter else query

    def perform(self, operation: Operation[Any], context: Context) -> tuple[Any, list[Block]]:
        # Many participants ask alike about one text, and such a result is small.
        is_shared = len(context.rows) == 1 and operation.scope is Scope.EACH and not context.workspace.corrections
        result = self.results.of(operation, context) if is_shared else operation.run(context)
        if operation.name == "help" and self.item:
            return result, [blind_text(f"Ask in your own words. {self._choices()}")]
        if operation.name == "help":
            rows = [(self.operations[name].purpose, self._example(name)) for name in self.offered]
            return result, [blind_text("Ask in your own words."), Table(["To", "Ask"], rows, reveals=Reveals.NOTHING)]
        blocks = list(self._describe(operation, result, context))
        if operation.name not in _ALWAYS_ALLOWED:
            self.shown.setdefault(operation.name, []).extend(blocks)
        return result, blocks

    def offers(self, own: Iterable[Suggestion], context: Context, state: State) -> Iterable[Suggestion]:
        return [offer for offer in super().offers(own, context, state) if self._admits(offer.query)]

    def starters(self, general: Iterable[Suggestion]) -> list[Suggestion]:
        if self.item is None:
            return [offer for offer in general if self._admits(offer.query)]
        by_text = [name for name in self.offered if self.operations[name].explains_blind]
        return [suggestion(self._example(name), filter_for([self.item]), name) for name in by_text]

    def in_words(self, utterance: str) -> str:
        """A script may name an operation, which would mean little to a participant."""
        return capitalised(self.operations[utterance].purpose) if utterance in self.operations else utterance

    def _describe(self, operation: Operation[Any], result: Any, context: Context) -> Iterable[Block]:
        return operation.describe(result, context)

    def _admits(self, query: Query) -> bool:
        try:
            self.admit(query)
        except UnsupportedError:
            return False
        return True

    def _takes_words(self, step: Step) -> bool:
        kind = self.operations[step.operation]
        return kind.scope is Scope.EACH and any(arguments_of(kind)[name].kind == "text" for name in step.arguments)

    def _example(self, name: str) -> str:
        kind = self.operations[name]
        return capitalised(kind.purpose) if self.item and kind.explains_blind else kind.examples[0]

    def _choices(self) -> str:
        purposes = [self.operations[name].purpose for name in self.offered]
        return f"Here I can {listing(purposes, 'or', most=7)}." if purposes else ""


class BlindGate(ConditionGate):
    """While the participant has to guess a prediction, allows only the blind explanations of that one text.

    `item` is the bare text, with no id, gold label or other column.
    """

    @property
    def offered(self) -> list[str]:
        return [name for name in self.allowed if self.operations[name].explains_blind]

    def start_from(self, state: State) -> State:
        """Forgets lists and edits, whose rows the participant must not reach."""
        return State(self._only, history=state.history, choices=state.choices, offered=state.offered)

    def admit(self, query: Query) -> Query:
        super().admit(replace(query, filter=None))
        if all(step.operation in _ALWAYS_ALLOWED for step in query.steps):
            return replace(query, filter=None)
        if query.filter not in (None, self._only):
            raise UnsupportedError("Until you have guessed, I can only answer about the text on this page.")
        if any("class" in step.arguments for step in query.steps):
            raise UnsupportedError("Until you have guessed, I cannot answer about a named class.")
        return replace(query, filter=self._only)

    def perform(self, operation: Operation[Any], context: Context) -> tuple[Any, list[Block]]:
        try:
            return super().perform(operation, context)
        except StoppedError:
            raise
        except InterroLangError as error:
            # Its own words could name a class.
            raise UnsupportedError("That explanation is not possible for this text.") from error

    def offers(self, own: Iterable[Suggestion], context: Context, state: State) -> Iterable[Suggestion]:
        asked = {step.operation for query in state.history for step in query.steps}
        return sorted(self.starters(()), key=lambda offer: offer.query.steps[0].operation in asked)

    def _describe(self, operation: Operation[Any], result: Any, context: Context) -> Iterable[Block]:
        describe = operation.describe if operation.name in _ALWAYS_ALLOWED else operation.describe_blind
        return [block for block in describe(result, context) if block.reveals is Reveals.NOTHING]

    @property
    def _only(self) -> f.Filter | None:
        return filter_for([self.item]) if self.item else None
