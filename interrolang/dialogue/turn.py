"""One turn: an utterance and a state in, an answer and the next state out."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from interrolang.answer import Answer, as_result
from interrolang.blocks import Block, Diff, Heatmap, Text
from interrolang.catalogue import Language
from interrolang.dialogue.resolution import NoFocusError, Reply, complete, resolve, with_fresh_sample
from interrolang.dialogue.state import State
from interrolang.dialogue.suggestions import next_questions, starters
from interrolang.errors import InterroLangError, NotFoundError, Status, StoppedError
from interrolang.operation import Context, Operation, Scope, Suggestion
from interrolang.parsing import AGAIN, RESET, Parser, Queries, Reading, read_utterance
from interrolang.phrasing import capitalised, counted, listing, quoted
from interrolang.query import filters as f
from interrolang.query.english import subject
from interrolang.query.queries import Query, Step, queries_source
from interrolang.selection import select
from interrolang.words import plain_words, split_words
from interrolang.workspace import Workspace

_logger = logging.getLogger("interrolang")


class Turn:
    """Used once. It collects the answer as it goes, so that a late failure keeps the early steps."""

    def __init__(self, utterance: str, state: State, workspace: Workspace, language: Language, parser: Parser) -> None:
        self.state = state
        self._utterance = utterance
        self._workspace = workspace
        self._language = language
        self._parser = parser
        self._context = Context(workspace, language.operations)
        self._statuses: list[Status] = []
        self._blocks: list[Block] = []
        self._results: list[dict[str, Any]] = []
        self._ran: list[Query] = []
        self._offers: list[Suggestion] = []

    def answer(self) -> Answer:
        started = time.perf_counter()
        try:
            self._respond()
        except InterroLangError as error:
            self._say(error.status, str(error))
        except Exception as error:
            _logger.exception("Internal error")
            self._say(
                "error", f"That is an internal error of mine ({type(error).__name__}), not a fault in your question."
            )
        asks = self.state.choices or self.state.waiting
        offered = (
            tuple(self._offers) if asks and self._offers else next_questions(self._offers, self._context, self.state)
        )
        self.state = replace(self.state, offered=offered)
        return Answer(
            status=next((status for status in self._statuses if status != "ok"), "ok"),
            blocks=self._blocks,
            query=queries_source(self._ran) or None,
            understood=self._in_english(self._ran),
            results=self._results,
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
        elif reading.doubts:
            self._ask_which(reading.doubts)
        elif reading.act == RESET:
            self.state = State(history=before.history)
            self._say("ok", "Nothing is in focus now: questions are about the whole dataset.")
        elif isinstance(queries := complete(reading, before, self._language), Reply):
            self._say("clarify" if queries.asks else "ok", queries.text)
        else:
            self._run_all(self._language.check(queries), fresh=not reading.typed and reading.act != AGAIN)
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
        for position, said in enumerate(queries):
            try:
                query = resolve(with_fresh_sample(said, self.state) if fresh else said, self.state, self._language)
            except NoFocusError:
                self._ask_for_texts(queries[position:])
                return
            self._ran.append(query)
            self._run(query)

    def _run(self, query: Query) -> None:
        operations = [self._language.bind(step) for step in query.steps]
        previous = self.state.last.steps[-1] if self.state.last else None
        if any(operation.group != "About" for operation in operations):
            self.state = self.state.having_asked(query)
        selects = any(operation.scope is not Scope.NO_TEXTS and operation.built for operation in operations)
        rows = select(query.filter, self._workspace) if selects else []
        context = Context(self._workspace, self._language.operations, query.filter, rows, self._utterance, previous)
        self._context = context
        if selects:
            self.state = self.state.having_selected(context)
        start = len(self._blocks)
        for operation in operations:
            try:
                self._step(operation, context)
            except StoppedError:
                raise
            except InterroLangError as error:
                self._results.append({"op": operation.name, "status": error.status})
                self._say(error.status, str(error))
        if any(operation.reads_with_model and operation.built for operation in operations):
            self._blocks += _unread_parts(context, self._blocks[start:])

    def _step(self, operation: Operation[Any], context: Context) -> None:
        needs_rows = operation.built and operation.scope is not Scope.NO_TEXTS and not operation.answers_empty
        if needs_rows and not context.rows:
            raise NotFoundError(f"No text matches. I looked for {context.subject}.")
        result = operation.run(context)
        self._blocks += operation.describe(result, context)
        self._results.append({"op": operation.name, **as_result(result)})
        self._statuses.append("ok" if operation.found(result) else "not_found")
        self._offers = list(operation.suggest(result, context))
        self.state = self.state.having_mentioned(operation.mentions(result, context), context)

    def _ask_which(self, readings: Sequence[Queries]) -> None:
        self._offers = [Suggestion(capitalised(self._in_english(queries)), queries[0]) for queries in readings]
        options = listing((self._in_english(queries) for queries in readings), "or")
        self.state = replace(self.state, choices=tuple(readings))
        self._say("clarify", f"I am not sure what you mean. Shall I {options}?")

    def _ask_for_texts(self, queries: Queries) -> None:
        steps = queries[0].steps
        picks = {
            "A random text": f.Random(1),
            "The one the model is least sure of": f.Extreme("lowest", 1, "confidence"),
        }
        self._offers = [
            Suggestion(name, Query(pick, steps)) for name, pick in picks.items() if self._workspace.data.test
        ]
        self.state = replace(self.state, waiting=queries)
        purposes = listing(self._step_in_english(step) for step in steps)
        self._say("clarify", f"For which text shall I {purposes}? Give its id, or a text of your own in quotes.")

    def _say(self, status: Status, text: str) -> None:
        self._statuses.append(status)
        self._blocks.append(Text(text))

    def _in_english(self, queries: Sequence[Query]) -> str:
        phrases = []
        for query in queries:
            phrase = listing(map(self._step_in_english, query.steps))
            has_texts = any(
                self._language.operations[step.operation].scope is not Scope.NO_TEXTS for step in query.steps
            )
            phrases.append(f"{phrase} for {subject(query.filter)}" if has_texts else phrase)
        return "; then ".join(phrases)

    def _step_in_english(self, step: Step) -> str:
        details = ", ".join(f"{name}: {str(value).replace('_', ' ')}" for name, value in sorted(step.arguments.items()))
        return self._language.operations[step.operation].purpose + (f" ({details})" if details else "")


def _unread_parts(context: Context, shown: Sequence[Block]) -> Iterator[Block]:
    """Says so wherever the model read less than the whole text."""
    model = context.workspace.model
    cut = [row for row in context.rows if model.truncates(row.texts)]
    if len(context.rows) > 1 and cut:
        yield Text(
            f"{capitalised(counted(len(cut), 'of these texts is', 'of these texts are'))} longer than the model "
            f"reads: {listing((row.name for row in cut), most=4)}. Ask to see one to learn which part it read."
        )
    elif cut:
        row, read = cut[0], model.read_spans(cut[0].texts)
        words = [word for word in split_words(row.texts) if word.starts_within(read) and not word.is_mark]
        yield Text(
            f"This text is longer than the model reads. It read {len(words):,} of its "
            f"{len(plain_words(row.texts)):,} words, from {quoted(' '.join(word.text for word in words[:5]))} "
            f"to {quoted(' '.join(word.text for word in words[-5:]))}. The rest has no effect on the prediction."
        )
        if not any(isinstance(block, Heatmap | Diff) for block in shown):
            yield context.picture(row)
