"""Each visitor's conversation, kept on the server: nothing that a browser says about the past is believed."""

import secrets
import threading
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from interrolang import limits
from interrolang.agent import Agent
from interrolang.answer import Answer
from interrolang.blocks import Sheet, Text
from interrolang.progress import Progress
from interrolang.render.html import answer_html
from interrolang.store.aspects import ASPECTS

if TYPE_CHECKING:
    from interrolang.study.chat_log import ChatLog

_MOST_KEYS = 2000
_TURNS_SHOWN = 50
_MOMENT_SECONDS = 0.2
_answering = threading.BoundedSemaphore(limits.ANSWERS_AT_ONCE)


@dataclass
class Exchange:
    number: int
    question: str
    answer_html: str | None = None
    preview_html: str | None = None
    suggestions: tuple[str, ...] = ()
    sheets: Sequence[Sheet] = ()
    logged_as: int | None = None
    ratings: dict[str, bool] = field(default_factory=dict)


class Visitor:
    def __init__(self, agent: Agent, log: "ChatLog | None") -> None:
        self.file_key = secrets.token_hex(16)
        """Stands in the addresses of this visitor's files."""
        self.progress: Progress | None = None
        """Set while a question is being answered."""
        self.has_new_preview = False
        self._chat_log = log
        self.start_over(agent)

    def start_over(self, agent: Agent) -> None:
        self.stop()
        self.agent, self.conversation = agent, agent.conversation()
        self.exchanges: deque[Exchange] = deque(maxlen=_TURNS_SHOWN)
        self._log = self._chat_log.chat() if self._chat_log else None

    def ask(self, utterance: str, shown_as: str) -> None:
        """Starts on the answer, and waits a moment in case it comes at once."""
        exchange = Exchange(self.exchanges[-1].number + 1 if self.exchanges else 1, shown_as)
        self.exchanges.append(exchange)
        if not _answering.acquire(blocking=False):
            exchange.answer_html = answer_html(
                [Text("The server is busy with other questions. Please ask again soon.")]
            )
            return
        self.progress = Progress()
        worker = threading.Thread(target=self._answer, args=(exchange, utterance, self.progress))
        worker.start()
        worker.join(_MOMENT_SECONDS)

    def rate(self, number: int, aspect: str, positive: bool) -> None:
        for exchange in list(self.exchanges):
            if self._log and exchange.logged_as == number and aspect in ASPECTS:
                self._log.rate(number, aspect, positive)
                exchange.ratings[aspect] = positive

    def stop(self) -> None:
        if progress := self.progress:
            progress.stop_requested = True

    def _answer(self, exchange: Exchange, utterance: str, progress: Progress) -> None:
        def show_preview(preview: Answer) -> None:
            exchange.preview_html = answer_html(preview.blocks, preview.understood, preview.query)
            self.has_new_preview = True

        log = self._log
        try:
            answer = self.conversation.ask(utterance, progress, show_preview)
            exchange.suggestions, exchange.sheets = tuple(answer.suggestions), answer.sheets
            exchange.answer_html = answer_html(answer.blocks, answer.understood, answer.query)
            if log:
                exchange.logged_as = log.add(utterance, answer, exchange.answer_html)
        finally:
            exchange.answer_html = exchange.answer_html or answer_html([Text("That is an internal error of mine.")])
            _answering.release()
            self.progress = None


class Visitors:
    """A visitor is known by Gradio's session, which a reload ends, and by a key that their tab keeps."""

    def __init__(self, agent: Agent, log: "ChatLog | None", may_upload: bool) -> None:
        self.log, self.may_upload = log, may_upload
        self._agent = agent
        self._lock = threading.Lock()
        self._by_key: OrderedDict[tuple[str, str], Visitor] = OrderedDict()

    def of(self, session: str | None) -> Visitor:
        with self._lock:
            visitor = self._by_key.get(("session", session or "")) or Visitor(self._agent, self.log)
            return self._keep(("session", session), visitor) if session else visitor

    def resume(self, session: str | None, tab: str) -> Visitor:
        current = self.of(session)
        with self._lock:
            visitor = self._keep(("tab", tab), self._by_key.get(("tab", tab), current))
            return self._keep(("session", session), visitor) if session else visitor

    def owning(self, file_key: str) -> Visitor | None:
        with self._lock:
            visitors = self._by_key.values()
            return next((v for v in visitors if secrets.compare_digest(v.file_key.encode(), file_key.encode())), None)

    def stop_all(self) -> None:
        with self._lock:
            for visitor in self._by_key.values():
                visitor.stop()

    def _keep(self, key: tuple[str, str], visitor: Visitor) -> Visitor:
        self._by_key[key] = visitor
        self._by_key.move_to_end(key)
        if len(self._by_key) > _MOST_KEYS:
            self._by_key.popitem(last=False)
        return visitor
