"""Decides which requests reach the page."""

import base64
import binascii
import ipaddress
import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from interrolang import limits
from interrolang.errors import SetupError

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_LARGEST_REQUEST = 1_000_000
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
    "X-Content-Type-Options": "nosniff",
}
_ADVICE = "Start it with --password PASSWORD, or with --public to let anyone in."


@dataclass(frozen=True)
class Access:
    password: str | None = None
    public: bool = False

    def check_address(self, host: str) -> None:
        if not (self.password or self.public or _is_loopback(host)):
            raise SetupError(f"On {host}, other machines could read your data. {_ADVICE}")

    def refusal(self, headers: Headers) -> Response | None:
        host = _host_name(headers.get("host", ""))
        if self.password and not _has_password(headers, self.password):
            challenge = {"WWW-Authenticate": 'Basic realm="InterroLang", charset="UTF-8"'}
            return PlainTextResponse("Enter the password, with any user name.", 401, challenge)
        if self.public and not self.password:
            return None
        if not self.password and (not _is_loopback(host) or any(name in headers for name in _PROXY_HEADERS)):
            return PlainTextResponse(f"InterroLang serves only its own machine. {_ADVICE}", 403)
        if "origin" in headers and _host_name(headers["origin"]) not in (
            host,
            _host_name(headers.get("x-forwarded-host", host)),
        ):
            return PlainTextResponse("This request comes from another site. A proxy must pass on the Host header.", 403)
        return None


class Guard:
    def __init__(self, app: ASGIApp, access: Access, paths: re.Pattern[str]) -> None:
        self._app = app
        self._paths = paths
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        app = self._app if scope["type"] == "lifespan" else self._refusal(scope) or self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if refusal := self._access.refusal(headers):
            return refusal
        if not self._paths.fullmatch(scope["path"]):
            return PlainTextResponse("Not found.", 404)
        largest = limits.FILE_BYTES if scope["path"] == "/upload" and self._access == Access() else _LARGEST_REQUEST
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > largest:
            return PlainTextResponse(f"A request must state its size, of at most {largest:,} bytes.", 413)
        return None


def _host_name(address: str) -> str:
    return re.sub(r"^\w+://|:\d+$", "", address.lower()).strip("[]")


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _has_password(headers: Headers, password: str) -> bool:
    try:
        given = base64.b64decode(headers.get("authorization", "").removeprefix("Basic ")).partition(b":")[2]
    except (binascii.Error, ValueError):
        return False
    return secrets.compare_digest(given, password.encode())
