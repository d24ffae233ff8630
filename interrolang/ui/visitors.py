"""Each visitor's conversation, kept on the server: nothing that a browser says about the past is believed."""

import threading
from collections import OrderedDict, deque
from dataclasses import dataclass, field

from interrolang.agent import Agent, Conversation
from interrolang.progress import Progress
from interrolang.render.html import answer_html
from interrolang.store.record import ASPECTS
from interrolang.study.chat_log import ChatLog, LoggedChat

_MOST_VISITORS = 1000
_TURNS_SHOWN = 50
_MOMENT_SECONDS = 0.2


@dataclass
class Exchange:
    question: str
    answer_html: str | None = None
    suggestions: tuple[str, ...] = ()
    logged_as: int | None = None
    ratings: dict[str, bool] = field(default_factory=dict)


@dataclass
class Visitor:
    conversation: Conversation
    log: LoggedChat | None = None
    exchanges: deque[Exchange] = field(default_factory=lambda: deque(maxlen=_TURNS_SHOWN))
    progress: Progress | None = None
    """Set while a question is being answered."""

    def ask(self, utterance: str, shown_as: str) -> None:
        """Starts on the answer, and waits a moment in case it comes at once."""
        exchange = Exchange(shown_as)
        self.exchanges.append(exchange)
        self.progress = Progress()
        worker = threading.Thread(target=self._answer, args=(exchange, utterance, self.progress))
        worker.start()
        worker.join(_MOMENT_SECONDS)

    def rate(self, number: int, aspect: str, positive: bool) -> None:
        for exchange in list(self.exchanges):
            if self.log and exchange.logged_as == number and aspect in ASPECTS:
                self.log.rate(number, aspect, positive)
                exchange.ratings[aspect] = positive

    def stop(self) -> None:
        if progress := self.progress:
            progress.stop_requested = True

    def _answer(self, exchange: Exchange, utterance: str, progress: Progress) -> None:
        try:
            answer = self.conversation.ask(utterance, progress)
            exchange.answer_html = answer_html(answer.blocks, answer.understood, answer.query)
            exchange.suggestions = tuple(answer.suggestions)
            if self.log:
                exchange.logged_as = self.log.add(utterance, answer, exchange.answer_html)
        finally:
            self.progress = None


class Visitors:
    def __init__(self, agent: Agent, log: ChatLog | None) -> None:
        self._agent = agent
        self.log = log
        self._lock = threading.Lock()
        self._by_session: OrderedDict[str, Visitor] = OrderedDict()

    def of(self, session: str | None) -> Visitor:
        if not session:
            return Visitor(self._agent.conversation())
        with self._lock:
            visitor = self._by_session.pop(session, None) or Visitor(
                self._agent.conversation(), self.log.chat() if self.log else None
            )
            self._by_session[session] = visitor
            if len(self._by_session) > _MOST_VISITORS:
                self._by_session.popitem(last=False)
        return visitor

    def forget(self, session: str | None) -> None:
        with self._lock:
            if visitor := self._by_session.pop(session or "", None):
                visitor.stop()

    def stop_all(self) -> None:
        with self._lock:
            for visitor in self._by_session.values():
                visitor.stop()
