"""A script with its model, data and items, ready for participants."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from interrolang import limits
from interrolang.agent import Agent
from interrolang.answer import Answer
from interrolang.dataset.rows import Row, own_text, wording_of
from interrolang.dialogue.results import Results
from interrolang.dialogue.state import State
from interrolang.dialogue.suggestions import starters
from interrolang.dialogue.turn import Turn
from interrolang.errors import InterroLangError, SetupError
from interrolang.operation import Suggestion
from interrolang.phrasing import quoted
from interrolang.progress import Progress, tracking
from interrolang.store.database import Database
from interrolang.store.runs import Run, open_run
from interrolang.study.gates import BlindGate, ConditionGate
from interrolang.study.items import draw_items
from interrolang.study.provenance import provenance
from interrolang.study.reading import ScriptError, ScriptFile, read_script, step_place
from interrolang.study.schedule import Page, pages_at
from interrolang.study.script import Guess, OnItems, Step, Talking
from interrolang.workspace import Workspace

ANSWERED = ("ok", "not_found")


class Study:
    def __init__(self, file: ScriptFile, agent: Agent) -> None:
        self.name, self.script, self.agent = file.path.stem, file.script, agent
        self._text = file.text
        self._results = Results(most=5000)
        self._workspaces = {frozenset[str](): agent.workspace}
        self._available = [
            name for name, kind in agent.language.operations.items() if kind.is_available(agent.workspace)
        ]
        self._fixed: dict[int, list[tuple[str, set[str]]]] = {}
        self.items = draw_items(self.script, file.path.name, agent.workspace, agent.language)
        if mistakes := [*self._unavailable(), *self._try_fixed_turns(), *self._too_long()]:
            raise ScriptError(file.path.name, mistakes)

    @classmethod
    def load(cls, file_or_name: str | Path) -> Self:
        file = read_script(file_or_name)
        try:
            agent = Agent(**file.source)
        except SetupError as error:
            raise ScriptError(file.path.name, [f"source: {error}"]) from error
        return cls(file, agent)

    def open(self, database: Database, simulated: bool = False, replace: bool = False) -> Run:
        script = self.script
        # Comments, layout and defaults that a later version adds do not count as a change.
        said = script.model_dump_json(exclude_defaults=True, exclude={"source": {"model", "data", "train", "config"}})
        setup = {
            **provenance(self.agent.workspace),
            "script_hash": hashlib.sha256(said.encode()).hexdigest()[:20],
            "items": {name: [[row.id, self.prediction(row)] for row in rows] for name, rows in self.items.items()},
            **script.model_dump(include={"title", "seed", "drop_out_minutes", "exclusions", "conditions"}),
        }
        return open_run(database, self.name, self._text, setup, simulated, replace)

    def pages(self, place: int) -> list[Page]:
        return pages_at(self.script, self.items, place)

    def prediction(self, item: Row) -> str:
        return self.agent.workspace.model.predict_one(item.texts).label

    def gate(self, page: Page, ahead: Sequence[Step]) -> ConditionGate:
        hidden = frozenset(step.items for step in ahead if isinstance(step, Guess))
        operations, allowed = self.agent.language.operations, self.script.allowed(page.condition, self._available)
        if page.item and isinstance(page.step, Guess):
            return BlindGate(self._results, operations, allowed, own_text(page.item.texts), hidden)
        return ConditionGate(self._results, operations, allowed, page.item, hidden)

    def starters(self, gate: ConditionGate) -> list[Suggestion]:
        return gate.starters(starters(self.agent.workspace, gate.operations))

    def fixed_turns(self, page: Page, gate: ConditionGate) -> list[str]:
        """Those that the page's condition allows."""
        return [utterance for utterance, needs in self._fixed.get(page.index, ()) if needs <= set(gate.offered)]

    def ask(
        self, utterance: str, state: State, gate: ConditionGate, progress: Progress | None = None
    ) -> tuple[Answer, Turn]:
        state = gate.start_from(replace(state, offered=(*state.offered, *self.starters(gate))))
        workspace = self._without(gate.hidden)
        turn = Turn(utterance, state, workspace, self.agent.language, self.agent.parser, gate)
        with tracking(progress or Progress(deadline=time.monotonic() + limits.STUDY_TURN_SECONDS)):
            return turn.answer(), turn

    def work_ahead(self, progress: Progress) -> None:
        """So that the page after an answer does not wait for its fixed turns. A failure shows when they are needed."""
        with tracking(progress), suppress(InterroLangError):
            self.agent.parser.load()
        for pages in map(self.pages, range(len(self.script.conditions))):
            for position, page in enumerate(pages):
                state, gate = State(), self.gate(page, [later.step for later in pages[position:]])
                for utterance in self.fixed_turns(page, gate) if not progress.stop_requested else ():
                    state = self.ask(utterance, state, gate, progress)[1].state

    def _without(self, sets: frozenset[str]) -> Workspace:
        """Then no list, neighbour, filter or total can tell anything about their items."""
        if sets not in self._workspaces:
            data, hidden = self.agent.workspace.data, {wording_of(row) for name in sets for row in self.items[name]}
            test, train = ([row for row in rows if wording_of(row) not in hidden] for rows in (data.test, data.train))
            self._workspaces.setdefault(sets, replace(self.agent.workspace, data=replace(data, test=test, train=train)))
        return self._workspaces[sets]

    def _unavailable(self) -> Iterator[str]:
        operations = self.agent.language.operations
        for number, condition in enumerate(self.script.conditions, 1):
            names = condition.operations or ()
            for name in set(names) - set(self._available):
                yield f"condition {number}, operations: {name} is not possible with this model and data"
            own = (step for step in self.script.steps if condition.name in (step.conditions or [condition.name]))
            has_blind_chat = any(isinstance(step, Guess) and step.chat for step in own)
            if names and has_blind_chat and not any(operations[name].explains_blind for name in names):
                yield f"condition {number}, operations: none of them can be offered while a prediction is hidden"

    def _try_fixed_turns(self) -> Iterator[str]:
        steps = self.script.steps
        for index, step in enumerate(steps):
            if not isinstance(step, Talking):
                continue
            page = Page(index, step, None, self.items[step.items][0] if isinstance(step, OnItems) else None)
            comes_again = [earlier for earlier in steps[:index] if earlier.each_condition and step.each_condition]
            state = State()
            for number, utterance in enumerate(step.turns, 1):
                gate = self.gate(page, [*comes_again, *steps[index:]])
                answer, turn = self.ask(utterance, state, gate)
                state = turn.state
                self._fixed.setdefault(index, []).append((utterance, set(gate.shown)))
                if answer.status not in ANSWERED or not answer.results:
                    yield f"{step_place(self.script, index)}, turn {number}: {quoted(utterance)} gets: {answer.text}"

    def _too_long(self) -> Iterator[str]:
        lengths = [len(self.pages(place)) for place in range(len(self.script.conditions))]
        if max(lengths) > limits.STUDY_PAGES:
            yield f"steps: a participant would see more than {limits.STUDY_PAGES:,} pages"
        if not min(lengths):
            yield "steps: one condition has no step"
