"""Runs a web application behind the guard."""

import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import uvicorn
from starlette.types import ASGIApp

from interrolang.errors import SetupError
from interrolang.ui.guard import Access, Guard

_DEFAULT_PORTS = range(7860, 7960)


@dataclass(frozen=True)
class RunningServer:
    url: str
    close: Callable[[], None]
    _thread: threading.Thread

    def wait(self) -> None:
        """Until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                time.sleep(0.2)
        self.close()

    def __repr__(self) -> str:
        return f"InterroLang is at {self.url}"


def host_application(
    application: ASGIApp,
    paths: re.Pattern[str],
    access: Access,
    host: str,
    port: int | None,
    on_close: Callable[[], None] = lambda: None,
) -> RunningServer:
    access.check_address(host)
    listener = _listen(host, port)
    # The access log would hold the visitors' addresses.
    config = uvicorn.Config(
        Guard(application, access, paths), log_level="warning", access_log=False, ws="none", proxy_headers=False
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise SetupError("The server could not start.")
        time.sleep(0.01)

    def close() -> None:
        server.should_exit = True
        on_close()
        thread.join(timeout=5)

    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    running = RunningServer(f"http://{shown}:{listener.getsockname()[1]}", close, thread)
    print(running, flush=True)
    return running


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in _DEFAULT_PORTS if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            cause = error.strerror
    raise SetupError(f"Cannot listen on {host}, port {candidate}: {cause}. Choose another with --host or --port.")
