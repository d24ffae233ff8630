"""Logs the ordinary chat to a study's store: each conversation is a participant with one page."""

import time
from pathlib import Path

from interrolang.answer import Answer
from interrolang.store.database import Database
from interrolang.store.record import Record
from interrolang.store.runs import Run, open_run
from interrolang.study.provenance import provenance
from interrolang.workspace import Workspace


class ChatLog:
    def __init__(self, address: str | Path, workspace: Workspace) -> None:
        setup = provenance(workspace)
        name = f"chat-{(setup['model_revision'] or 'function')[:8]}-{setup['data_hash'][:8]}"
        self._run = open_run(Database(address), name, "", {**setup, "title": f"Chats about {workspace.model_name}"})

    def chat(self) -> "LoggedChat":
        return LoggedChat(self._run)


class LoggedChat:
    """Stores nothing before its first turn."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._record: Record | None = None
        self._turns = 0
        self._ready_at: float | None = None

    def add(self, utterance: str, answer: Answer, html: str) -> int:
        """Gives the turn's number."""
        now, number = time.time(), self._turns
        asked_at = now - answer.seconds
        if self._record is None:
            self._record = self._run.record(self._run.enrol(self._run.new_token(), {}, lambda place: "chat", asked_at))
        self._record.open_page(0, asked_at, step="chat", phase="chat", condition="chat")
        self._record.add_turn(
            0,
            number=number,
            scripted=False,
            utterance=utterance,
            query=answer.query,
            status=answer.status,
            operations={result["op"]: None for result in answer.results},
            shown=answer.text,
            html=html,
            asked_at=asked_at,
            waiting_seconds=answer.seconds,
            thinking_seconds=self._ready_at and max(0, asked_at - self._ready_at),
        )
        self._turns, self._ready_at = number + 1, now
        return number

    def rate(self, number: int, aspect: str, positive: bool) -> None:
        if self._record:
            self._record.rate(0, number, aspect, positive)
