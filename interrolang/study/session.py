"""One participant's way through a study. It lives in the store alone, so a restart loses nothing."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from interrolang import limits
from interrolang.dialogue.saving import restored, saved
from interrolang.dialogue.state import State
from interrolang.phrasing import counted
from interrolang.render.html import answer_html
from interrolang.store import schema
from interrolang.store.runs import Run
from interrolang.study.forms import Form, IncompleteError, read_guess, read_responses
from interrolang.study.gates import BlindGate, ConditionGate
from interrolang.study.leakage import implied_class
from interrolang.study.schedule import conditions_at
from interrolang.study.script import Check, Guess, Learn, Question, Questionnaire, Talking
from interrolang.study.study import ANSWERED, Study

Clock = Callable[[], float]


@dataclass(frozen=True)
class ShownTurn:
    utterance: str
    text: str
    html: str
    ratings: Mapping[str, bool | None]


@dataclass(frozen=True)
class View:
    """All that a participant is given of a page, whether a person or simulated."""

    position: int
    pages: int
    text: str
    feedback: str | None
    """The prediction for the practice item just guessed."""
    item: Sequence[tuple[str, str]]
    """Each text, with the name of its field."""
    prediction: str | None
    gold: str | None
    turns: Sequence[ShownTurn]
    may_ask: bool
    least_turns: int
    suggestions: Sequence[str]
    classes: Sequence[str]
    """To guess among."""
    explanations: Mapping[str, str]
    """To mark as helpful: each operation, with what it does."""
    questions: Sequence[Question]


def enrol(study: Study, run: Run, token: str, link: Mapping[str, str], clock: Clock = time.time) -> Any:
    script, now = study.script, clock()
    abandoned_before = now - 60 * script.drop_out_minutes
    return run.enrol(token, link, lambda place: " > ".join(conditions_at(script, place)), now, abandoned_before)


class Session:
    """Serves one request, at the page where the participant now is."""

    def __init__(self, study: Study, run: Run, participant: Any, clock: Clock = time.time) -> None:
        self.position: int = participant.position
        self._study, self._run, self._clock = study, run, clock
        self._record = run.record(participant)
        self._pages = study.pages(participant.place)

    @property
    def is_finished(self) -> bool:
        return self.position >= len(self._pages)

    def view(self) -> View:
        page, gate, study = self._pages[self.position], self._gate(), self._study
        step, item, turns = page.step, page.item, self._opened_turns()
        ratings = {(r.number, r.aspect): r.positive for r in self._record.at(schema.ratings, self.position)}
        before = self._pages[self.position - 1] if self.position else page
        was_practice = before is not page and isinstance(before.step, Guess) and before.step.practice
        may_ask = self._may_ask(turns)
        starters = [offer.question for offer in study.starters(gate)]
        return View(
            position=self.position,
            pages=len(self._pages),
            text=step.text,
            feedback=study.prediction(before.item) if was_practice and before.item else None,
            item=list(zip(study.agent.workspace.field_names(item), item.texts, strict=True)) if item else (),
            prediction=study.prediction(item) if item and isinstance(step, Learn) else None,
            gold=item.gold if item and isinstance(step, Learn) else None,
            turns=[
                ShownTurn(t.utterance, t.shown, t.html, {a: ratings.get((t.number, a)) for a in self._aspects})
                for t in turns
            ],
            may_ask=may_ask,
            least_turns=step.least_turns if isinstance(step, Talking) and may_ask else 0,
            suggestions=() if not may_ask else turns[-1].suggestions if turns and not item else starters,
            classes=study.agent.workspace.model.classes if isinstance(step, Guess) else (),
            explanations={name: gate.operations[name].purpose for name in self._to_judge(turns) or ()},
            questions=step.asked if isinstance(step, Check | Questionnaire) else (),
        )

    def ask(self, utterance: str, turns_seen: int, queued_seconds: float = 0) -> None:
        """A question that was sent twice from the same sight of the page is answered once."""
        turns, utterance = self._opened_turns(), utterance.strip()[: limits.UTTERANCE_CHARACTERS + 1]
        if utterance and self._may_ask(turns) and utterance not in [turn.utterance for turn in turns[turns_seen:]]:
            self._take_turn(utterance, turns, scripted=False, queued=queued_seconds)

    def rate(self, number: int, aspect: str, positive: bool) -> None:
        turns = self._record.at(schema.turns, self.position)
        if any(turn.number == number and aspect in self._aspects for turn in turns):
            self._record.rate(self.position, number, aspect, positive)

    def submit(self, form: Form) -> None:
        page, turns = self._pages[self.position], self._opened_turns()
        if problem := next(self._unfinished(turns), None):
            raise IncompleteError(problem)
        entries = []
        if isinstance(page.step, Check | Questionnaire):
            entries = [(schema.responses, response) for response in read_responses(page.step, form)]
        if isinstance(page.step, Guess) and page.item:
            trial = {
                **read_guess(form, self._study.agent.workspace.model.classes, self._to_judge(turns)),
                "model_label": self._study.prediction(page.item),
                "gold": page.item.gold,
                "explainable": bool(turns) or self._may_ask(turns),
            }
            entries = [(schema.trials, trial)]
        self._record.close_page(self.position, self._clock(), self.position == len(self._pages) - 1, entries)

    def _gate(self) -> ConditionGate:
        return self._study.gate(self._pages[self.position], [page.step for page in self._pages[self.position :]])

    def _opened_turns(self) -> list[Any]:
        page = self._pages[self.position]
        self._record.open_page(
            self.position,
            self._clock(),
            step=self._study.script.step_name(page.index),
            phase=page.phase,
            condition=page.condition,
            item=page.item and str(page.item.id),
        )
        turns = self._record.at(schema.turns, self.position)
        for utterance in self._study.fixed_turns(page, self._gate())[len(turns) :]:
            self._take_turn(utterance, turns, scripted=True)
            turns = self._record.at(schema.turns, self.position)
        return turns

    def _take_turn(self, utterance: str, earlier: Sequence[Any], scripted: bool, queued: float = 0) -> None:
        asked_at, started, gate = self._clock() - queued, time.perf_counter() - queued, self._gate()
        (page,) = self._record.at(schema.pages, self.position)
        ready_at = earlier[-1].asked_at + earlier[-1].waiting_seconds if earlier else page.opened_at
        answer, turn = self._study.ask(utterance, restored(earlier[-1].state) if earlier else State(), gate)
        is_repeatable = answer.status in ANSWERED and gate.shown.keys() == {r["op"] for r in answer.results} != set()
        is_repeatable = is_repeatable and not turn.state.corrections and "undo" not in gate.shown
        asked = repr((type(gate).__name__, sorted(gate.hidden), answer.query, answer.status, turn.unused))
        key = hashlib.sha256(asked.encode(errors="replace")).hexdigest() if is_repeatable else None
        first = key and self._run.first_answer(key)
        self._record.add_turn(
            self.position,
            number=len(earlier),
            scripted=scripted,
            utterance=gate.in_words(utterance) if scripted else utterance,
            query=answer.query,
            status=answer.status,
            operations=first.operations if first else dict(self._implied(gate)),
            answer_key=key,
            shown=first.shown if first else answer.text,
            html=first.html if first else answer_html(answer.blocks, answer.understood),
            suggestions=list(answer.suggestions),
            state=saved(turn.state),
            asked_at=asked_at,
            waiting_seconds=time.perf_counter() - started,
            thinking_seconds=None if scripted else max(0, asked_at - ready_at),
        )

    def _implied(self, gate: ConditionGate) -> Iterator[tuple[str, str | None]]:
        model, fields = self._study.agent.workspace.model, len(gate.item.texts) if gate.item else 1
        for name, blocks in gate.shown.items():
            yield name, implied_class(blocks, model, fields) if isinstance(gate, BlindGate) else None

    def _may_ask(self, turns: Sequence[Any]) -> bool:
        step, asked = self._pages[self.position].step, sum(not turn.scripted for turn in turns)
        return (
            isinstance(step, Talking) and step.chat and asked < limits.STUDY_TURNS_A_PAGE and bool(self._gate().offered)
        )

    @property
    def _aspects(self) -> Sequence[str]:
        step = self._pages[self.position].step
        return step.rate if isinstance(step, Talking) else ()

    def _to_judge(self, turns: Sequence[Any]) -> list[str] | None:
        step = self._pages[self.position].step
        is_asked = isinstance(step, Guess) and step.ask_helpful
        return list(dict.fromkeys(name for turn in turns for name in turn.operations)) if is_asked else None

    def _unfinished(self, turns: Sequence[Any]) -> Iterator[str]:
        step = self._pages[self.position].step
        if not isinstance(step, Talking):
            return
        if self._may_ask(turns) and sum(not turn.scripted for turn in turns) < step.least_turns:
            yield f"Please ask at least {counted(step.least_turns, 'question')} first."
        if len(self._record.at(schema.ratings, self.position)) < len(turns) * len(step.rate):
            yield "Please rate each answer first."
