"""Lays out the page and wires its events.

No event goes through Gradio's queue, which loses one that is sent just as another ends. Long work runs in a thread of
its own, and a timer fetches its progress.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr

from interrolang.agent import Agent
from interrolang.dataset.rows import filter_for
from interrolang.phrasing import shorten
from interrolang.ui import panels
from interrolang.ui.visitors import Visitor, Visitors

Updates = dict[Any, Any]
_POLL_SECONDS = 0.25
_LONGEST_SHOWN = 2000


def build_page(agent: Agent, visitors: Visitors) -> gr.Blocks:
    blocks = gr.Blocks(title="InterroLang", analytics_enabled=False, fill_width=True)
    with blocks:
        _Page(agent, visitors).connect(blocks)
    return blocks


def _script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class _Page:
    def __init__(self, agent: Agent, visitors: Visitors) -> None:
        self._agent = agent
        self._visitors = visitors
        self._timer = gr.Timer(_POLL_SECONDS, active=False)
        clicks, nobody = _script("clicks.js"), visitors.of(None)
        self._tab = gr.Textbox(visible="hidden")
        with gr.Row(elem_id="layout"):
            with gr.Column(elem_id="conversation"):
                self._chat = gr.Chatbot(
                    self._messages(nobody),
                    elem_id="chat",
                    label="Conversation",
                    show_label=False,
                    height=None,
                    autoscroll=False,
                    buttons=[],
                    group_consecutive_messages=False,
                )
                self._status = gr.HTML(panels.status(None), elem_id="status", js_on_load=_script("ratings.js"))
                self._box = gr.Textbox(
                    elem_id="question",
                    label="Your question",
                    show_label=False,
                    placeholder="Ask about the model, or paste a text",
                    max_lines=5,
                    autofocus=True,
                    submit_btn="Ask",
                )
            self._overview = gr.HTML(panels.overview(nobody, may_upload=False), elem_id="overview", js_on_load=clicks)
            with gr.Column(elem_id="data", visible=bool(agent.workspace.data.test)) as self._data:
                self._search = gr.Textbox(
                    elem_id="search", label="The data", placeholder="Search by word or id", max_lines=1
                )
                self._table = gr.HTML(panels.data_table(agent, "", 0), elem_id="table", js_on_load=clicks)

    def connect(self, blocks: gr.Blocks) -> None:
        direct: dict[str, Any] = {"queue": False, "show_progress": "hidden"}
        view = {**direct, "outputs": [self._chat, self._status, self._box, self._timer]}
        self._box.submit(self._typed, self._box, **view)
        self._chat.option_select(self._followed_up, **view)
        self._overview.select(self._started, **view)
        self._overview.clear(self._restarted, **view)
        self._table.select(self._focused, **view)
        self._status.select(self._rated, **direct)
        self._timer.tick(self._polled, **view)
        self._box.stop(self._stop, **direct)
        self._search.input(self._searched, self._search, self._table, trigger_mode="always_last", **direct)
        self._table.expand(self._paged, self._search, self._table, **direct)
        panes = [*view["outputs"], self._overview, self._data, self._table]
        blocks.load(self._loaded, self._tab, panes, js=_script("tab.js").partition("\n")[2], **direct)
        blocks.load(None, js=f"() => {{ {_script('follow.js')} {_script('upload.js')} }}")
        blocks.unload(self._stop)

    def _loaded(self, tab: str | None, request: gr.Request) -> Updates:
        is_key = re.fullmatch(r"[0-9-]{20,50}", tab or "")
        visitor = (
            self._visitors.resume(request.session_hash, tab)
            if tab and is_key
            else self._visitors.of(request.session_hash)
        )
        return {
            **(self._view(visitor) if visitor.exchanges or visitor.agent is not self._agent else {}),
            self._overview: panels.overview(visitor, self._visitors.may_upload),
            self._data: gr.update(visible=bool(visitor.agent.workspace.data.test)),
            self._table: panels.data_table(visitor.agent, "", 0),
        }

    def _typed(self, text: str | None, request: gr.Request) -> Updates:
        return self._turn(request, text or "", clears_box=True)

    def _followed_up(self, event: gr.SelectData, request: gr.Request) -> Updates:
        return self._turn(request, str(event.value))

    def _started(self, event: gr.EventData, request: gr.Request) -> Updates:
        return self._turn(request, str(event.question))

    def _focused(self, event: gr.EventData, request: gr.Request) -> Updates:
        row = self._visitors.of(request.session_hash).agent.workspace.data.test[int(event.row)]
        return self._turn(request, f"{filter_for([row])} | show", shown_as=f"Show {row.name}")

    def _restarted(self, request: gr.Request) -> Updates:
        visitor = self._visitors.of(request.session_hash)
        visitor.start_over(visitor.agent)
        return self._view(visitor)

    def _polled(self, request: gr.Request) -> Updates:
        visitor = self._visitors.of(request.session_hash)
        if (progress := visitor.progress) and not visitor.has_new_preview:
            return {self._status: panels.status(visitor.conversation.focus, progress)}
        return self._view(visitor)

    def _rated(self, event: gr.EventData, request: gr.Request) -> None:
        self._visitors.of(request.session_hash).rate(int(event.number), str(event.aspect), bool(event.positive))

    def _stop(self, request: gr.Request) -> None:
        self._visitors.of(request.session_hash).stop()

    def _searched(self, search: str | None, request: gr.Request) -> str:
        return panels.data_table(self._visitors.of(request.session_hash).agent, search or "", 0)

    def _paged(self, search: str | None, event: gr.EventData, request: gr.Request) -> str:
        return panels.data_table(self._visitors.of(request.session_hash).agent, search or "", int(event.page))

    def _turn(self, request: gr.Request, utterance: str, shown_as: str = "", clears_box: bool = False) -> Updates:
        """While one question is being answered, the next stays in the box."""
        visitor = self._visitors.of(request.session_hash)
        if visitor.progress or not utterance.strip():
            return self._view(visitor)
        shown = utterance if len(utterance) < _LONGEST_SHOWN else shorten(utterance, _LONGEST_SHOWN)
        visitor.ask(utterance, shown_as or shown)
        return self._view(visitor, **({"value": ""} if clears_box else {}))

    def _view(self, visitor: Visitor, **box: Any) -> Updates:
        progress, visitor.has_new_preview = visitor.progress, False
        return {
            self._chat: self._messages(visitor),
            self._status: panels.status(visitor.conversation.focus, progress),
            self._box: gr.update(submit_btn=not progress and "Ask", stop_btn=bool(progress) and "Stop", **box),
            self._timer: gr.update(active=bool(progress)),
        }

    def _messages(self, visitor: Visitor) -> list[Any]:
        """Every message is our own escaped HTML: Gradio's Markdown would load images and read `*` in the data."""
        messages = [
            _message(
                "assistant", panels.welcome(visitor.agent, bool(self._visitors.log)), tuple(visitor.agent.starters[:3])
            )
        ]
        for exchange in list(visitor.exchanges):
            messages.append(_message("user", panels.question(exchange.question)))
            if exchange.answer_html is not None:
                messages.append(_message("assistant", panels.answer(exchange, visitor), exchange.suggestions))
            elif exchange.preview_html is not None:
                messages.append(_message("assistant", panels.preview(exchange.preview_html)))
        return messages


def _message(role: str, html: str, options: tuple[str, ...] = ()) -> dict[str, Any]:
    props = {**_html_props(), "value": html}
    content = {"type": "component", "component": "html", "value": html, "constructor_args": {}, "props": props}
    return {"role": role, "content": content, "options": [{"value": option} for option in options]}


@cache
def _html_props() -> dict[str, Any]:
    """Making a component for each message would take a tenth of a second a turn in a long conversation."""
    return dict(gr.HTML(js_on_load=None, apply_default_css=False, render=False).get_config())
