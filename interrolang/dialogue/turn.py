"""One turn: an utterance and a state in, an answer and the next state out."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from interrolang.answer import Answer, as_result
from interrolang.blocks import Block, Sheet, Text
from interrolang.catalogue import Language
from interrolang.corrected import corrected
from interrolang.dataset.corrections import key_of
from interrolang.dataset.rows import Row
from interrolang.dialogue.ellipsis import Reply, complete, refines
from interrolang.dialogue.gate import Gate
from interrolang.dialogue.preview import previews
from interrolang.dialogue.resolution import NoFocusError, in_default_split, resolve, with_fresh_sample
from interrolang.dialogue.state import State
from interrolang.dialogue.suggestions import starters
from interrolang.dialogue.wording import corrections_note, in_english, step_in_english, unread_parts
from interrolang.errors import InterroLangError, Status, StoppedError
from interrolang.operation import Context, Operation, Scope, Suggestion
from interrolang.parsing import AGAIN, RESET, Parser, Queries, Reading, read_utterance
from interrolang.phrasing import capitalised, listing, quoted
from interrolang.query import filters as f
from interrolang.query.queries import Query, queries_source
from interrolang.render.sheets import shown_sheets
from interrolang.selection import select
from interrolang.workspace import Workspace

ShowPreview = Callable[[Answer], None]
_OFFERED = 3
_logger = logging.getLogger("interrolang")


class Turn:
    """Used once. It collects the answer as it goes, so that a late failure keeps the early steps."""

    def __init__(
        self,
        utterance: str,
        state: State,
        workspace: Workspace,
        language: Language,
        parser: Parser,
        gate: Gate,
        show_preview: ShowPreview | None = None,
    ) -> None:
        self.state = state
        self.unused: Sequence[str] = ()
        """What was said and could not be applied."""
        self._gate = gate
        self._show_preview = show_preview
        self._preview: list[Block] = []
        self._utterance = utterance
        self._loaded = workspace
        self._sheets: list[Sheet] = []
        self._language = language
        self._parser = parser
        self._context = Context(workspace, language.operations)
        self._statuses: list[Status] = []
        self._blocks: list[Block] = []
        self._results: list[dict[str, Any]] = []
        self._ran: list[Query] = []
        self._offers: list[Suggestion] = []

    @property
    def _workspace(self) -> Workspace:
        return corrected(self._loaded, self.state.corrections)

    def answer(self) -> Answer:
        started = time.perf_counter()
        try:
            self._respond()
        except InterroLangError as error:
            self._say(error.status, str(error))
            self._blocks += self._preview if isinstance(error, StoppedError) else []
        except Exception as error:
            _logger.exception("Internal error")
            self._say(
                "error", f"That is an internal error of mine ({type(error).__name__}), not a fault in your question."
            )
        asks = self.state.choices or self.state.waiting
        offers = self._offers if asks and self._offers else self._gate.offers(self._offers, self._context, self.state)
        offered = tuple(offers)[:_OFFERED]
        self.state = replace(self.state, offered=offered)
        return Answer(
            status=next((status for status in self._statuses if status != "ok"), "ok"),
            blocks=self._blocks,
            query=queries_source(self._ran) or None,
            understood=in_english(self._ran, self._language.operations),
            results=self._results,
            sheets=self._sheets,
            suggestions=[offer.question for offer in offered],
            seconds=time.perf_counter() - started,
        )

    def _respond(self) -> None:
        before = self.state
        self.state = replace(before, waiting=(), choices=())
        reading = self._read(before)
        if not reading.queries:
            self._say(
                "not_understood",
                "I did not understand that as a question about this model or its data. To classify a text of your "
                "own, put it in quotes. For everything that you can ask, type help.",
            )
        elif reading.doubts and not refines(reading, before, self._language):
            self._ask_which(reading.doubts)
        elif reading.act == RESET:
            self.state = State(history=before.history, corrections=before.corrections)
            self._say("ok", "Nothing is in focus now: questions are about the whole dataset.")
        elif isinstance(queries := complete(reading, before, self._language), Reply):
            self._say("clarify" if queries.asks else "ok", queries.text)
        else:
            self._run_all(self._language.check(queries), fresh=not reading.typed and reading.act != AGAIN)
            self.unused = reading.unused
            if reading.unused:
                unused = listing(map(quoted, reading.unused))
                self._blocks.append(Text(f"This answer leaves out {unused}, which I could not apply here."))

    def _read(self, state: State) -> Reading:
        """A question that was offered means what it was offered for."""
        said = self._utterance.strip()
        for offer in (*state.offered, *starters(self._workspace, self._language.operations)):
            if offer.question == said:
                is_choice = next((choice for choice in state.choices if choice[0] == offer.query), None)
                return Reading(is_choice or (offer.query,), typed=not f.has_leaf(offer.query.filter, f.Random))
        return read_utterance(said, self._language, self._parser)

    def _run_all(self, queries: Queries, fresh: bool) -> None:
        for position, said in enumerate(in_default_split(query, self._language) for query in queries):
            try:
                query = resolve(with_fresh_sample(said, self.state) if fresh else said, self.state, self._language)
            except NoFocusError:
                self._ask_for_texts(queries[position:])
                return
            self._ran.append(query)
            self._ran[-1] = self._gate.admit(query)
            self._run(self._ran[-1])

    def _run(self, query: Query) -> None:
        operations = [self._language.bind(step) for step in query.steps]
        previous = self.state.last.steps[-1] if self.state.last else None
        if any(operation.group != "About" for operation in operations):
            self.state = self.state.having_asked(query)
        elif term := query.steps[-1].arguments.get("term"):
            self.state = replace(self.state, defined=str(term))
        if self._show_preview:
            self._look_ahead(query, operations, self._show_preview)
        context = self._context = Context(
            self._workspace,
            self._language.operations,
            query.filter,
            self._select(query, operations),
            self._utterance,
            previous,
        )
        if context.rows or context.filter is not None:
            self.state = self.state.having_selected(context)
        start = len(self._blocks)
        for operation in operations:
            try:
                self._step(operation, context)
                context = self._context = self._brought_up_to_date(context)
            except StoppedError:
                raise
            except InterroLangError as error:
                self._results.append({"op": operation.name, "status": error.status})
                self._say(error.status, str(error))
        self._preview = []
        if any(operation.reads_with_model for operation in operations):
            self._blocks += unread_parts(context, self._blocks[start:])
        if self.state.corrections and any(operation.group not in ("About", "Correction") for operation in operations):
            self._blocks.append(Text(corrections_note(context), aside=True))

    def _look_ahead(self, query: Query, operations: Sequence[Operation[Any]], show: ShowPreview) -> None:
        if all(operation.scope is not Scope.NO_TEXTS for operation in operations):
            for blocks in previews(query.filter, operations, self._workspace):
                self._preview = blocks
                show(Answer("ok", blocks, str(query), in_english([query], self._language.operations)))

    def _brought_up_to_date(self, context: Context) -> Context:
        """The next step sees what a correction has changed."""
        workspace = self._workspace
        if workspace is context.workspace:
            return context
        current = {key_of(row): row for row in workspace.all_rows}
        return replace(context, workspace=workspace, rows=[current.get(key_of(row), row) for row in context.rows])

    def _select(self, query: Query, operations: Sequence[Operation[Any]]) -> list[Row]:
        if not (
            query.filter or self._workspace.data.test or any(o.needs_rows() or o.answers_empty for o in operations)
        ):
            return []
        if any(operation.scope is not Scope.NO_TEXTS for operation in operations):
            return select(query.filter, self._workspace)
        # The answer does not need the rows, but an id that was named still comes into focus.
        with suppress(InterroLangError):
            return select(query.filter, self._workspace) if isinstance(query.filter, f.Ids) else []
        return []

    def _step(self, operation: Operation[Any], context: Context) -> None:
        if operation.needs_rows():
            context.require_rows()
        result, blocks = self._gate.perform(operation, context)
        self._blocks += blocks
        whole = operation.sheet(result, context)
        self._sheets += [whole] if whole else shown_sheets(blocks)
        self._results.append({"op": operation.name, **as_result(result)})
        self._statuses.append("ok" if operation.found(result) else "not_found")
        self._offers = list(operation.suggest(result, context))
        self.state = self.state.having_mentioned(operation.mentions(result, context), context)

    def _ask_which(self, readings: Sequence[Queries]) -> None:
        self._offers = [
            Suggestion(capitalised(in_english(queries, self._language.operations)), queries[0]) for queries in readings
        ]
        options = listing((in_english(queries, self._language.operations) for queries in readings), "or")
        self.state = replace(self.state, choices=tuple(readings))
        self._say("clarify", f"I am not sure what you mean. Shall I {options}?")

    def _ask_for_texts(self, queries: Queries) -> None:
        steps = queries[0].steps
        picks: dict[str, f.Filter] = {
            "A random text": f.Random(1),
            "The one the model is least sure of": f.Extreme("lowest", 1, "confidence"),
        }
        self._offers = [
            Suggestion(name, Query(pick, steps)) for name, pick in picks.items() if self._workspace.data.test
        ]
        self.state = replace(self.state, waiting=queries)
        purposes = listing(step_in_english(step, self._language.operations) for step in steps)
        self._say("clarify", f"For which text shall I {purposes}? Give its id, or a text of your own in quotes.")

    def _say(self, status: Status, text: str) -> None:
        self._statuses.append(status)
        self._blocks.append(Text(text))
