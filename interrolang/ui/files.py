"""The routes by which files leave the page and, on a local run, reach it."""

import re
import tempfile
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from interrolang.agent import Agent
from interrolang.errors import InterroLangError
from interrolang.render.spreadsheet import csv_bytes
from interrolang.ui.visitors import Visitors

_GONE = "That is no longer kept. Please ask again."
_ADVICE = "Where this names a flag, start InterroLang with it, or call the columns text and label."


def file_routes(agent: Agent, visitors: Visitors) -> list[Route]:
    def conversation(request: Request) -> Response:
        visitor = visitors.owning(request.path_params["key"])
        if visitor is None:
            return PlainTextResponse(_GONE, 404)
        return _attachment(visitor.conversation.to_html().encode(errors="replace"), "conversation.html", "text/html")

    def table(request: Request) -> Response:
        visitor, number, place = (
            visitors.owning(request.path_params["key"]),
            *map(request.path_params.get, ("turn", "table")),
        )
        exchanges = list(visitor.exchanges) if visitor else []
        sheet = next((s for e in exchanges if e.number == number for at, s in enumerate(e.sheets) if at == place), None)
        if sheet is None:
            return PlainTextResponse(_GONE, 404)
        return _attachment(csv_bytes(sheet.header, sheet.rows()), f"answer-{number}-{place}.csv", "text/csv")

    async def upload(request: Request) -> Response:
        visitor = visitors.owning(request.query_params.get("key", ""))
        if visitor is None:
            return PlainTextResponse("Please reload the page, and try again.", 404)
        given = Path(re.sub(r"[^\w. -]", "_", request.query_params.get("name", ""))[-60:].lstrip(". "))
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, given.name or "data")
                with path.open("wb") as file:
                    async for chunk in request.stream():
                        file.write(chunk)
                visitor.start_over(await run_in_threadpool(agent.with_data, path))
        except InterroLangError as error:
            return PlainTextResponse(f"{error}{f' {_ADVICE}' if '--' in str(error) else ''}", 422)
        except OSError as error:
            return PlainTextResponse(f"The file could not be received: {error.strerror}.", 507)
        return Response(status_code=204)

    return [
        Route("/download/{key}/conversation.html", conversation),
        Route("/download/{key}/{turn:int}/{table:int}.csv", table),
        *([Route("/upload", upload, methods=["POST"])] if visitors.may_upload else []),
    ]


def _attachment(content: bytes, name: str, kind: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return Response(content, media_type=kind, headers=headers)
