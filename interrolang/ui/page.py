"""Lays out the page and wires its events."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from interrolang.agent import Agent
from interrolang.dataset.rows import filter_for
from interrolang.phrasing import shorten
from interrolang.ui import panels
from interrolang.ui.visitors import Visitor, Visitors

Updates = Iterator[dict[Any, Any]]
_AT_ONCE = 32
_MOST_WAITING = 200
_LONGEST_SHOWN = 2000


def build_page(agent: Agent) -> gr.Blocks:
    blocks = gr.Blocks(title="InterroLang", analytics_enabled=False, fill_width=True)
    with blocks:
        _Page(agent, blocks)
    blocks.queue(api_open=False, max_size=_MOST_WAITING, default_concurrency_limit=_AT_ONCE)
    return blocks


class _Page:
    def __init__(self, agent: Agent, blocks: gr.Blocks) -> None:
        self._agent = agent
        self._visitors = Visitors(agent)
        clicks, follow = (Path(__file__).with_name(name).read_text("utf-8") for name in ("clicks.js", "follow.js"))
        with gr.Row(elem_id="layout"):
            with gr.Column(elem_id="conversation"):
                self._chat = gr.Chatbot(
                    self._messages(self._visitors.of(None)),
                    elem_id="chat",
                    label="Conversation",
                    show_label=False,
                    height=None,
                    autoscroll=False,
                    buttons=[],
                    group_consecutive_messages=False,
                )
                self._status = gr.HTML(panels.status(None), elem_id="status", js_on_load=None)
                self._box = gr.Textbox(
                    elem_id="question",
                    label="Your question",
                    show_label=False,
                    placeholder="Ask about the model, or paste a text",
                    max_lines=5,
                    autofocus=True,
                    submit_btn="Ask",
                )
            overview = gr.HTML(panels.overview(agent), elem_id="overview", js_on_load=clicks)
            with gr.Column(elem_id="data", visible=bool(agent.workspace.data.test)):
                search = gr.Textbox(elem_id="search", label="The data", placeholder="Search by word or id", max_lines=1)
                table = gr.HTML(panels.data_table(agent, "", 0), elem_id="table", js_on_load=clicks)

        turn: dict[str, Any] = {"outputs": [self._chat, self._status, self._box], "show_progress": "hidden"}
        self._box.submit(self._typed, self._box, **turn)
        self._chat.option_select(self._followed_up, **turn)
        overview.select(self._started, **turn)
        table.select(self._focused, **turn)
        overview.clear(self._restarted, **turn)
        self._box.stop(self._stop)
        blocks.load(None, js=f"() => {{ {follow} }}")
        blocks.unload(self._stop)
        search.input(self._searched, search, table, show_progress="hidden", trigger_mode="always_last")
        table.expand(self._paged, search, table, show_progress="hidden")

    def _typed(self, text: str | None, request: gr.Request) -> Updates:
        yield from self._turn(request, text or "", clears_box=True)

    def _followed_up(self, event: gr.SelectData, request: gr.Request) -> Updates:
        yield from self._turn(request, str(event.value))

    def _started(self, event: gr.EventData, request: gr.Request) -> Updates:
        yield from self._turn(request, str(event.question))

    def _focused(self, event: gr.EventData, request: gr.Request) -> Updates:
        row = self._agent.workspace.data.test[int(event.row)]
        yield from self._turn(request, f"{filter_for([row])} | show", shown_as=f"Show {row.name}")

    def _restarted(self, request: gr.Request) -> dict[Any, Any]:
        self._visitors.forget(request.session_hash)
        return self._view(request)

    def _stop(self, request: gr.Request) -> None:
        self._visitors.of(request.session_hash).stop()

    def _searched(self, search: str | None) -> str:
        return panels.data_table(self._agent, search or "", 0)

    def _paged(self, search: str | None, event: gr.EventData) -> str:
        return panels.data_table(self._agent, search or "", int(event.page))

    def _turn(self, request: gr.Request, utterance: str, shown_as: str = "", clears_box: bool = False) -> Updates:
        visitor = self._visitors.of(request.session_hash)
        if visitor.progress or not utterance.strip():
            gr.Info("Wait for the answer, or press Stop." if visitor.progress else "Type a question first.")
            yield {self._box: gr.skip()}
            return
        if clears_box:
            yield {self._box: gr.update(value="")}
        shown = shown_as or (utterance if len(utterance) < _LONGEST_SHOWN else shorten(utterance, _LONGEST_SHOWN))
        for polls, progress in enumerate(visitor.ask(utterance, shown)):
            yield {self._status: panels.status(visitor.conversation.focus, progress)} if polls else self._view(request)
        yield self._view(request)

    def _view(self, request: gr.Request) -> dict[Any, Any]:
        visitor = self._visitors.of(request.session_hash)
        progress = visitor.progress
        return {
            self._chat: self._messages(visitor),
            self._status: panels.status(visitor.conversation.focus, progress),
            self._box: gr.update(submit_btn=not progress and "Ask", stop_btn=bool(progress) and "Stop"),
        }

    def _messages(self, visitor: Visitor) -> list[Any]:
        """Every message is our own escaped HTML: Gradio's Markdown would load images and read `*` in the data."""
        messages = [_message("assistant", panels.welcome(self._agent), tuple(self._agent.starters[:3]))]
        for exchange in list(visitor.exchanges):
            messages.append(_message("user", panels.question(exchange.question)))
            if exchange.answer_html is not None:
                messages.append(_message("assistant", exchange.answer_html, exchange.suggestions))
        return messages


def _message(role: str, html: str, options: tuple[str, ...] = ()) -> dict[str, Any]:
    content = gr.HTML(html, js_on_load=None, apply_default_css=False, render=False)
    return {"role": role, "content": content, "options": [{"value": option} for option in options]}
