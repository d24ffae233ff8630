"""Serves the page."""

import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import gradio as gr
import uvicorn
from fastapi import FastAPI

from interrolang.agent import Agent
from interrolang.errors import InterroLangError, SetupError
from interrolang.progress import Progress, tracking
from interrolang.render.html import stylesheet
from interrolang.ui.guard import Access, Guard
from interrolang.ui.page import build_page
from interrolang.ui.visitors import Visitors

_DEFAULT_PORTS = range(7860, 7960)
_SCORING_AHEAD_SECONDS = 10
_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class RunningServer:
    url: str
    close: Callable[[], None]

    def __repr__(self) -> str:
        return f"InterroLang is at {self.url}"


def serve(
    agent: Agent,
    host: str = "127.0.0.1",
    port: int | None = None,
    password: str | None = None,
    public: bool = False,
    open_browser: bool = False,
    block: bool | None = None,
) -> RunningServer:
    """Runs until Ctrl-C, unless `block` is False or this is a notebook."""
    access = Access(password, public)
    access.check_address(host)
    listener = _listen(host, port)
    visitors, ahead = Visitors(agent), Progress()
    application = _application(agent, visitors)
    server = uvicorn.Server(
        uvicorn.Config(Guard(application, access), log_level="warning", ws="none", proxy_headers=False)
    )
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise SetupError("The server could not start.")
        time.sleep(0.01)

    def close() -> None:
        ahead.stop_requested = server.should_exit = True
        visitors.stop_all()
        # Ends the connections that open pages hold, which the server would otherwise wait for.
        cast(Any, application.routes[-1]).app.stop_event.set()
        thread.join(timeout=5)

    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    running = RunningServer(f"http://{shown}:{listener.getsockname()[1]}", close)
    print(running, flush=True)
    threading.Thread(target=_work_ahead, args=(agent, ahead)).start()
    if open_browser:
        webbrowser.open(running.url)
    if block or (block is None and "ipykernel" not in sys.modules):
        with suppress(KeyboardInterrupt):
            while thread.is_alive():
                time.sleep(0.2)
        running.close()
    return running


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in _DEFAULT_PORTS if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            cause = error.strerror
    raise SetupError(f"Cannot listen on {host}, port {candidate}: {cause}. Choose another with --host or --port.")


def _application(agent: Agent, visitors: Visitors) -> FastAPI:
    fonts = ["Inter", "ui-sans-serif", "system-ui", "sans-serif"]
    application = FastAPI(openapi_url=None)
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
    deadline = threading.Timer(_SCORING_AHEAD_SECONDS, lambda: setattr(progress, "stop_requested", True))
    deadline.daemon = True
    deadline.start()
    with tracking(progress), suppress(InterroLangError):
        agent.parser.load()
        agent.workspace.predict(agent.workspace.data.test)
