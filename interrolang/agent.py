"""The agent that all interfaces share, and its conversations."""

import copy
import os
import pickle
import threading
import zlib
from collections import deque
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from interrolang import limits
from interrolang.answer import Answer
from interrolang.catalogue import Language, installed_operations
from interrolang.dialogue.gate import Gate
from interrolang.dialogue.results import Results
from interrolang.dialogue.state import State
from interrolang.dialogue.suggestions import starters
from interrolang.dialogue.turn import ShowPreview, Turn
from interrolang.parsing import load_parser
from interrolang.progress import Progress, tracking
from interrolang.query.english import subject
from interrolang.render.html import answer_html, document_html
from interrolang.settings import load_settings
from interrolang.workspace import Workspace


class Agent:
    """A model and its data, ready for questions. With no arguments, the demo. See docs/interfaces.md."""

    def __init__(
        self,
        model: Any = None,
        data: Any = None,
        *,
        train: Any = None,
        text: str | Sequence[str] | None = None,
        label: str | None = None,
        id: str | None = None,
        classes: str | Sequence[str] | None = None,
        label_map: str | Mapping[Any, str] | None = None,
        config: str | os.PathLike[str] | None = None,
        **other_settings: Any,
    ) -> None:
        columns = {"text": text, "label": label, "id": id, "classes": classes, "label_map": label_map}
        settings = load_settings(config, model=model, data=data, train=train, **columns, **other_settings)
        self.parser = load_parser(settings)
        self._work_on(Workspace.load(settings))

    def _work_on(self, workspace: Workspace) -> None:
        self.workspace, self.language = workspace, _language_of(workspace)
        self.gate = Gate(Results(most=24, least_seconds=0.2))

    def with_data(self, data: Any) -> Self:
        """An agent for other data, which shares this one's models."""
        other = copy.copy(self)
        other._work_on(self.workspace.with_data(data))
        return other

    @property
    def starters(self) -> list[str]:
        """Questions to begin with."""
        return [offer.question for offer in starters(self.workspace, self.language.operations)]

    def conversation(self) -> "Conversation":
        return Conversation(self)

    def launch(self, **options: Any) -> Any:
        """Opens the browser chat. The options are those of `interrolang.ui.server.serve`."""
        # The UI is built on the agent, so it is looked up when called and not imported.
        return import_module("interrolang.ui.server").serve(self, **options)


def _language_of(workspace: Workspace) -> Language:
    data = workspace.data
    pairs = len(data.text_columns) == 2
    return Language(installed_operations(), workspace.model.classes, data.other_columns, pairs, data.group_values())


class Conversation:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._lock = threading.Lock()
        self._transcript: deque[bytes] = deque(maxlen=limits.TURNS_SAVED)
        """Compressed, since it is read only to be saved."""
        self._turns = 0
        self.state = State()

    @property
    def focus(self) -> str | None:
        """What "it" is about, in words."""
        return subject(self.state.focus) if self.state.focus else None

    def ask(self, utterance: str, progress: Progress | None = None, show_preview: ShowPreview | None = None) -> Answer:
        """Never raises for a question: `status` says how it went. Another thread can watch and stop `progress`."""
        agent = self._agent
        with self._lock, tracking(progress):
            turn = Turn(utterance, self.state, agent.workspace, agent.language, agent.parser, agent.gate, show_preview)
            answer = turn.answer()
            self.state = turn.state
            shown = utterance[: limits.UTTERANCE_CHARACTERS]
            self._transcript.append(
                zlib.compress(pickle.dumps((shown, answer.blocks, answer.understood, answer.query)))
            )
            self._turns += 1
        return answer

    def to_html(self) -> str:
        """The conversation so far, as a page that needs no other file."""
        workspace, turns = self._agent.workspace, list(self._transcript)
        unpacked = (pickle.loads(zlib.decompress(turn)) for turn in turns)
        sections = [(question, answer_html(*shown)) for question, *shown in unpacked]
        cut = f" (the last {len(turns):,} of {self._turns:,} turns)" if self._turns > len(turns) else ""
        return document_html(f"Questions to {workspace.model_name} on {workspace.data_name}{cut}", sections)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.to_html(), encoding="utf-8", errors="replace")
