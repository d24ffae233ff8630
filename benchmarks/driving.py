"""Drives InterroLang from outside, as its users do. Memory is read from /proc, so this needs Linux."""

import json
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

COMMAND = str(Path(sys.executable).with_name("interrolang"))
ANSWERS = "#chat .bot-row .il-answer:not(.il-preview *)"


def megabytes(pid, kind="VmRSS"):
    return int(re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def peak_megabytes(pid):
    """Since the last call."""
    peak = megabytes(pid, "VmHWM")
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak


@contextmanager
def running(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, *map(str, arguments)], text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def command_line(*flags):
    """Gives a function that asks, and the id of the process that answers."""
    with running("ask", "--json", *flags) as process:

        def ask(utterance):
            print(utterance, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask, process.pid


@contextmanager
def server(*flags):
    with running("serve", "--port", 0, *flags) as process:
        yield process.stdout.readline().split()[-1], process.pid


@contextmanager
def browser(*flags):
    from playwright.sync_api import sync_playwright

    with server(*flags) as (url, pid), sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = chromium.new_page()
        page.goto(url)
        box = page.get_by_label("Your question")

        def ask(utterance):
            if page.locator(ANSWERS).count() > 20:
                page.get_by_text("New conversation").click()
                page.wait_for_function(f"document.querySelectorAll('{ANSWERS}').length == 1")
            count = page.locator(ANSWERS).count()
            box.fill(utterance)
            started = time.perf_counter()
            box.press("Enter")
            page.wait_for_function(f"document.querySelectorAll('{ANSWERS}').length > {count}", timeout=0)
            return {"waited": time.perf_counter() - started, "text": page.locator(ANSWERS).last.inner_text()}

        page.locator(ANSWERS).wait_for()
        yield ask, pid


class Tab:
    """Sends the requests that the page sends, without the cost of a browser."""

    def __init__(self, url):
        self._client = httpx.Client(base_url=url, trust_env=False, timeout=600)
        self._session = secrets.token_hex(6)
        events = self._client.get("/config").json()["dependencies"]
        self._events = {event["targets"][0][1]: event["id"] for event in events if event["backend_fn"]}

    def send(self, event, *values):
        body = {"data": values, "fn_index": self._events[event], "session_hash": self._session}
        return self._client.post("/gradio_api/run/predict", json=body).raise_for_status().json()["data"]

    def ask(self, utterance):
        return self.answer(self.send("submit", utterance))

    def answer(self, view=None):
        """The HTML of the last message, once the timer stops."""
        while not view or view[3].get("active", True):
            time.sleep(0.25)
            view = self.send("tick")
        return view[0][-1]["content"][0]["value"]
