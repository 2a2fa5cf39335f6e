"""Who may use the server: not other websites, and not callers without the key."""

from __future__ import annotations

import hmac
from collections.abc import Sequence
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_WITHOUT_DATA = ("", "/", "/health", "/openapi.json")
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def own_path(scope: Scope) -> str:
    """The path within this app, wherever it is mounted."""
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))


class Access:
    def __init__(self, app: ASGIApp, key: str, hosts: Sequence[str]) -> None:
        self._app, self._key, self._hosts = app, key.encode(), {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), own_path(scope)
        host = headers.get("host", "").lower()
        # Another site can point its own name at this address. A key defeats that; otherwise the name must.
        if not self._key and not self._is_ours(_name_in(host)):
            detail = "This host name is not allowed. Set GRAPHWRIGHT_API_KEY, or name it with --allow-host."
            return JSONResponse({"detail": detail}, 403)
        is_open = scope["method"] in ("GET", "HEAD") and (
            path in _WITHOUT_DATA or path.startswith("/static/")
        )
        if not is_open and _from_another_site(headers, host):
            return JSONResponse({"detail": "Requests from other websites are refused."}, 403)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        known = scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), self._key)
        if self._key and not is_open and not known:
            detail = "Send the server's key in the header Authorization: Bearer KEY."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_ours(self, name: str | None) -> bool:
        """A bare address is no site's name, so it cannot have been pointed here."""
        try:
            return "*" in self._hosts or name in self._hosts or bool(ip_address(name or ""))
        except ValueError:
            return False


def _from_another_site(headers: Headers, host: str) -> bool:
    if site := headers.get("sec-fetch-site"):
        # Only a browser sets this, and it stays right behind a proxy that rewrites the host.
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].lower().partition("://")[2] != host


def _name_in(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
