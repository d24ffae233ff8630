"""Serves the page."""

import re
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import gradio as gr
from fastapi import FastAPI

from interrolang.agent import Agent
from interrolang.errors import InterroLangError
from interrolang.progress import Progress, tracking
from interrolang.render.html import stylesheet
from interrolang.ui.files import file_routes
from interrolang.ui.guard import Access
from interrolang.ui.hosting import RunningServer, host_application
from interrolang.ui.page import build_page
from interrolang.ui.visitors import Visitors

# Gradio also has routes for uploads, files, proxying and monitoring, none of which the page uses.
_USED_PATHS = re.compile(
    r"/(config|theme\.css|favicon\.ico|manifest\.json|upload|(assets|static|svelte|download)/.*"
    r"|gradio_api/(info|app_id|run/predict|heartbeat/[^/]*))?"
)
_SCORING_AHEAD_SECONDS = 10
_FOLDER = Path(__file__).parent


def serve(
    agent: Agent,
    host: str = "127.0.0.1",
    port: int | None = None,
    password: str | None = None,
    public: bool = False,
    open_browser: bool = False,
    block: bool | None = None,
    log: str | Path | None = None,
) -> RunningServer:
    """Runs until Ctrl-C, unless `block` is False or this is a notebook. `log` is a database to log every turn to."""
    access, ahead = Access(password, public), Progress(deadline=time.monotonic() + _SCORING_AHEAD_SECONDS)
    access.check_address(host)
    chat_log = None
    if log:
        from interrolang.study.chat_log import ChatLog

        chat_log = ChatLog(log, agent.workspace)
    visitors = Visitors(agent, chat_log, may_upload=not (password or public or log))
    application = _application(agent, visitors)

    def on_close() -> None:
        ahead.stop_requested = True
        visitors.stop_all()
        # Ends the connections that open pages hold, which the server would otherwise wait for.
        cast(Any, application.routes[-1]).app.stop_event.set()

    running = host_application(application, _USED_PATHS, access, host, port, on_close)
    threading.Thread(target=_work_ahead, args=(agent, ahead)).start()
    if open_browser:
        webbrowser.open(running.url)
    if block or (block is None and "ipykernel" not in sys.modules):
        running.wait()
    return running


def _application(agent: Agent, visitors: Visitors) -> FastAPI:
    fonts = ["Inter", "ui-sans-serif", "system-ui", "sans-serif"]
    application = FastAPI(openapi_url=None, routes=[*file_routes(agent, visitors)])
    gr.mount_gradio_app(
        application,
        build_page(agent, visitors),
        path="/",
        theme=gr.themes.Base(
            primary_hue="sky",
            neutral_hue="slate",
            radius_size="lg",
            font=fonts,
            font_mono=["ui-monospace", "monospace"],
        ),
        css=stylesheet() + (_FOLDER / "page.css").read_text(encoding="utf-8"),
        favicon_path=str(_FOLDER / "icon.svg"),
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        show_error=False,
        ssr_mode=False,
        mcp_server=False,
        pwa=False,
    )
    return application


def _work_ahead(agent: Agent, progress: Progress) -> None:
    """Uses the seconds in which the visitor reads the page. A failure shows when a question needs the result."""
    with tracking(progress), suppress(InterroLangError):
        agent.parser.load()
        # A first question that is already waiting goes ahead.
        time.sleep(1)
        agent.workspace.predict(agent.workspace.data.test)
