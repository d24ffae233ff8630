"""Each visitor's conversation, kept on the server: nothing that a browser says about the past is believed."""

import threading
from collections import OrderedDict, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from interrolang.agent import Agent, Conversation
from interrolang.progress import Progress
from interrolang.render.html import answer_html

_MOST_VISITORS = 1000
_TURNS_SHOWN = 50
_POLL_SECONDS = 0.3


@dataclass
class Exchange:
    question: str
    answer_html: str | None = None
    suggestions: tuple[str, ...] = ()


@dataclass
class Visitor:
    conversation: Conversation
    exchanges: deque[Exchange] = field(default_factory=lambda: deque(maxlen=_TURNS_SHOWN))
    progress: Progress | None = None
    """Set while a question is being answered."""

    def ask(self, utterance: str, shown_as: str) -> Iterator[Progress]:
        """Yields the progress now and then until the answer is in, and not at all if that is at once."""
        exchange, progress = Exchange(shown_as), Progress()
        self.exchanges.append(exchange)
        self.progress = progress
        with ThreadPoolExecutor(1) as worker:
            answering = worker.submit(self._answer, exchange, utterance, progress)
            try:
                while wait([answering], _POLL_SECONDS).not_done:
                    yield progress
            finally:
                progress.stop_requested = True
        answering.result()

    def stop(self) -> None:
        if progress := self.progress:
            progress.stop_requested = True

    def _answer(self, exchange: Exchange, utterance: str, progress: Progress) -> None:
        try:
            answer = self.conversation.ask(utterance, progress)
            exchange.answer_html = answer_html(answer.blocks, answer.understood, answer.query)
            exchange.suggestions = tuple(answer.suggestions)
        finally:
            self.progress = None


class Visitors:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._lock = threading.Lock()
        self._by_session: OrderedDict[str, Visitor] = OrderedDict()

    def of(self, session: str | None) -> Visitor:
        if not session:
            return Visitor(self._agent.conversation())
        with self._lock:
            visitor = self._by_session.pop(session, None) or Visitor(self._agent.conversation())
            self._by_session[session] = visitor
            if len(self._by_session) > _MOST_VISITORS:
                self._by_session.popitem(last=False)
        return visitor

    def forget(self, session: str | None) -> None:
        with self._lock:
            if visitor := self._by_session.pop(session or "", None):
                visitor.stop()
