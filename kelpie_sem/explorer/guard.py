"""Who may ask: a client on this machine that has the token, and no page of another origin."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token comes in the address, as a bearer token, or in the cookie that a visit with it has set."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token
        self._cookie = f"kelpie-sem-{port}"
        self._hosts = {f"{host}:{port}" for host in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # SPARQL clients put "?query=" after the endpoint's address, even if that has the token.
        scope["query_string"] = re.sub(rb"^(token=[\w-]+)\?", rb"\1&", scope["query_string"])
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not refusal and self._is_token(request.query_params.get("token", "")):
                    headers.append("Set-Cookie", f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        if (host := headers.get("host", "").lower()) not in self._hosts:
            return PlainTextResponse("This server only answers at 127.0.0.1 and localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Requests from other origins are refused.", 403)
        given = [request.query_params.get("token", ""), headers.get("authorization", "").removeprefix("Bearer ")]
        # A browser also sends the cookie from the pages of other ports.
        if headers.get("sec-fetch-site", "none") in {"none", "same-origin"}:
            given.append(request.cookies.get(self._cookie, ""))
        if not any(map(self._is_token, given)):
            return PlainTextResponse(
                "The token is missing or old. Open the address that kelpie-sem serve printed.", 403
            )
        return None

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self._token.encode())
