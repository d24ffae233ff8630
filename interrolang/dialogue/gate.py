"""Everything that a turn runs, shows or offers passes through its gate. A study narrows it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from interrolang.blocks import Block
from interrolang.dialogue.results import Results
from interrolang.dialogue.state import State
from interrolang.dialogue.suggestions import next_questions
from interrolang.operation import Context, Operation, Suggestion
from interrolang.query.queries import Query


@dataclass
class Gate:
    """Lets everything through."""

    results: Results

    def admit(self, query: Query) -> Query:
        """The query to run. Raises to refuse it."""
        return query

    def perform(self, operation: Operation[Any], context: Context) -> tuple[Any, list[Block]]:
        result = self.results.of(operation, context)
        return result, list(operation.describe(result, context))

    def offers(self, own: Iterable[Suggestion], context: Context, state: State) -> Iterable[Suggestion]:
        return next_questions(own, context, state)
