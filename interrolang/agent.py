"""The agent that all interfaces share, and its conversations."""

import os
import threading
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from interrolang.answer import Answer
from interrolang.catalogue import Language, installed_operations
from interrolang.dialogue.gate import Gate
from interrolang.dialogue.state import State
from interrolang.dialogue.suggestions import starters
from interrolang.dialogue.turn import Turn
from interrolang.parsing import load_parser
from interrolang.progress import Progress, tracking
from interrolang.query.english import subject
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
        operations = installed_operations()
        self.parser = load_parser(settings)
        self.workspace = Workspace.load(settings)
        dataset = self.workspace.data
        pairs = len(dataset.text_columns) == 2
        self.language = Language(
            operations, self.workspace.model.classes, dataset.other_columns, pairs, dataset.group_values()
        )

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


class Conversation:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._lock = threading.Lock()
        self.state = State()

    @property
    def focus(self) -> str | None:
        """What "it" is about, in words."""
        return subject(self.state.focus) if self.state.focus else None

    def ask(self, utterance: str, progress: Progress | None = None) -> Answer:
        """Never raises for a question: `status` says how it went. Another thread can watch and stop `progress`."""
        agent = self._agent
        with self._lock, tracking(progress):
            turn = Turn(utterance, self.state, agent.workspace, agent.language, agent.parser, Gate())
            answer = turn.answer()
            self.state = turn.state
        return answer
