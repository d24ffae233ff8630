"""The parts of the page around the chat, as HTML."""

from collections.abc import Sequence
from typing import Any

from interrolang.agent import Agent
from interrolang.dataset.rows import Row
from interrolang.phrasing import counted, listing, shorten
from interrolang.progress import Progress
from interrolang.render.html import templates
from interrolang.store.aspects import ASPECTS
from interrolang.ui.visitors import Exchange, Visitor

PAGE_SIZE = 25


def _render(macro: str, *arguments: Any) -> str:
    return str(getattr(templates("interrolang.ui").get_template("panels.html").module, macro)(*arguments))


def overview(visitor: Visitor, may_upload: bool) -> str:
    workspace = visitor.agent.workspace
    data = (
        f"{workspace.data_name}, {counted(len(workspace.data.test), 'text')}" if workspace.data.test else "None loaded"
    )
    facts = {"Model": workspace.model_name, "Classes": listing(workspace.model.classes, most=8), "Data": data}
    return _render("overview", facts, list(workspace.notices()), visitor.agent.starters, visitor.file_key, may_upload)


def welcome(agent: Agent, is_logged: bool) -> str:
    workspace = agent.workspace
    classes = listing(workspace.model.classes, "or", most=5) if workspace.model.has_head else ""
    return _render("welcome", classes, bool(workspace.data.test), is_logged, workspace.settings.warning)


def question(text: str) -> str:
    return _render("question", text)


def answer(exchange: Exchange, visitor: Visitor) -> str:
    return _render("answer", exchange, visitor.file_key, ASPECTS)


def preview(html: str) -> str:
    return _render("preview", html)


def status(focus: str | None, progress: Progress | None = None) -> str:
    return _render("status", focus and shorten(focus, 120), progress)


def data_table(agent: Agent, search: str, page: int) -> str:
    rows = agent.workspace.data.test
    needle = search.strip().casefold()
    found: Sequence[int] = range(len(rows))
    if needle:
        found = sorted((at for at in found if _matches(rows[at], needle)), key=lambda at: str(rows[at].id) != needle)
    last_page = max(0, len(found) - 1) // PAGE_SIZE
    page = min(max(page, 0), last_page)
    shown = [
        (at, rows[at], [shorten(text, 140) for text in rows[at].texts])
        for at in found[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]
    ]
    return _render("data_table", shown, len(found), page * PAGE_SIZE, page, last_page)


def _matches(row: Row, needle: str) -> bool:
    return needle in (str(row.id).casefold(), (row.gold or "").casefold()) or any(
        needle in text.casefold() for text in row.texts
    )
