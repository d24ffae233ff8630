"""A study's pages. They are plain forms, so the browser gets what the participant sees and nothing else."""

import logging
import re
import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from markdown_it import MarkdownIt
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from interrolang.progress import Progress
from interrolang.render.html import stylesheet, templates
from interrolang.store.aspects import ASPECTS
from interrolang.store.database import StoreError
from interrolang.store.runs import PROLIFIC, AlreadyEnrolledError, Run, prolific_ids
from interrolang.study.forms import Form, IncompleteError
from interrolang.study.session import Session, enrol
from interrolang.study.study import Study
from interrolang.ui.guard import Access
from interrolang.ui.hosting import RunningServer, host_application

_FOLDER = Path(__file__).parent
_COOKIE_SECONDS = 90 * 24 * 3600
_QUESTIONS_AT_ONCE, _OTHER_REQUESTS_AT_ONCE = 6, 500
_logger = logging.getLogger("interrolang")


def serve_study(study: Study, run: Run, access: Access, host: str, port: int | None) -> RunningServer:
    site, ahead = _Site(study, run), Progress()
    # Questions queue for threads of their own, so that an answer never waits behind the model.
    limiters = {True: CapacityLimiter(_QUESTIONS_AT_ONCE), False: CapacityLimiter(_OTHER_REQUESTS_AT_ONCE)}

    async def endpoint(request: Request) -> Response:
        request.state.arrived, body = time.perf_counter(), await request.body()
        if body and not request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
            return Response("Only the page's own forms are taken.", 415)
        form, handler = parse_qs(body.decode(errors="replace")), site.act if request.method == "POST" else site.show
        try:
            response = await to_thread.run_sync(
                handler, request, form, limiter=limiters[_field(form, "action") == "ask"]
            )
        except StoreError as error:
            _logger.error("%s", error)
            response = Response("That could not be saved. Please wait a moment, then reload this page.", 503)
        response.headers["Cache-Control"] = "no-store"
        # The link holds Prolific's ids, which sites that the script links to must not learn.
        response.headers["Referrer-Policy"] = "same-origin"
        return response

    application = Starlette(routes=[Route("/", endpoint, methods=["GET", "POST"])])
    running = host_application(application, re.compile("/"), access, host, port, ahead.stop)
    threading.Thread(target=study.work_ahead, args=(ahead,)).start()
    return running


class _Site:
    def __init__(self, study: Study, run: Run) -> None:
        self._study, self._run = study, run
        self._cookie = run.cookie_name
        self._locks: WeakValueDictionary[tuple[str, int], Any] = WeakValueDictionary()
        self._locks_lock = threading.Lock()
        self._markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
        self._css = stylesheet("document.css") + stylesheet() + (_FOLDER / "study.css").read_text(encoding="utf-8")
        self._script = (_FOLDER / "study.js").read_text(encoding="utf-8")

    def show(self, request: Request, form: Form) -> Response:
        try:
            token = self._token_for_link(request)
        except AlreadyEnrolledError as error:
            return self._page("notice", message=str(error))
        participant = self._run.participant(token)
        with self._lock_of(participant) if participant else nullcontext():
            response = (
                self._current(Session(self._study, self._run, participant)) if participant else self._page("consent")
            )
        response.set_cookie(self._cookie, token, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return response

    def act(self, request: Request, form: Form) -> Response:
        token, action = request.cookies.get(self._cookie, ""), _field(form, "action")
        if not self._run.issued(token):
            return self._page("notice", 403, message="This study needs cookies. Allow them, and open its link again.")
        if action == "decline":
            return self._page("notice", message="You have not taken part, and nothing about you was stored.")
        if action == "consent":
            with suppress(AlreadyEnrolledError):
                enrol(self._study, self._run, token, request.query_params)
        participant = self._run.participant(token)
        session = _is_own_link(request, participant) and Session(self._study, self._run, participant)
        # A form from a page that another tab has already left changes nothing.
        if not session or session.is_finished or _field(form, "position") != str(session.position):
            return _reload(request)
        if action == "ask":
            with self._lock_of(participant):
                session.ask(
                    _field(form, "utterance"), _number(form, "turns"), time.perf_counter() - request.state.arrived
                )
        elif action == "rate":
            session.rate(_number(form, "number"), _field(form, "aspect"), _field(form, "positive") == "1")
        elif action == "next":
            try:
                session.submit(form)
            except IncompleteError as error:
                return self._current(session, str(error), form)
        return _reload(request, "" if action == "next" else "latest")

    def _token_for_link(self, request: Request) -> str:
        """The link's Prolific id counts before the cookie, since two people may share a browser."""
        token, link = request.cookies.get(self._cookie, ""), request.query_params
        holder = self._run.participant(token)
        if _is_own_link(request, holder):
            return token
        if returning := self._run.returning(link):
            return str(returning.token)
        return token if self._run.issued(token) and not holder else self._run.new_token()

    def _lock_of(self, participant: Any) -> Any:
        """A page's turns are taken one after the other."""
        with self._locks_lock:
            return self._locks.setdefault((participant.id, participant.position), threading.RLock())

    def _current(self, session: Session, problem: str = "", form: Form | None = None) -> Response:
        if session.is_finished:
            return self._page(
                "finished", code=self._study.script.completion_code, url=self._study.script.completion_url
            )
        return self._page("step", view=session.view(), problem=problem, sent=form or {}, aspects=ASPECTS)

    def _page(self, kind: str, status: int = 200, **values: Any) -> Response:
        script = self._study.script
        html = (
            templates("interrolang.ui")
            .get_template("study.html")
            .render(
                kind=kind,
                title=script.title,
                consent=script.consent,
                markdown=self._markdown.render,
                css=self._css,
                script=self._script,
                **values,
            )
        )
        return HTMLResponse(html, status)


def _is_own_link(request: Request, participant: Any) -> bool:
    return bool(participant) and prolific_ids(request.query_params)["prolific_pid"] in (None, participant.prolific_pid)


def _reload(request: Request, anchor: str = "") -> Response:
    """Relative, so that it holds behind any proxy."""
    link: Mapping[str, str] = {key: value for key, value in request.query_params.items() if key.upper() in PROLIFIC}
    return RedirectResponse(f"./{'?' * bool(link)}{urlencode(link)}#{anchor}", 303)


def _field(form: Form, name: str) -> str:
    return "".join(form.get(name, ())[:1])


def _number(form: Form, name: str) -> int:
    return int(said) if re.fullmatch("[0-9]{1,6}", said := _field(form, name)) else 0
