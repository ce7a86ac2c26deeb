"""Which view answers which address, and the bounds that every request has."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

import anyio
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from kelpie_sem.errors import KelpieError
from kelpie_sem.explorer import asking, browsing, curating, endpoint
from kelpie_sem.explorer.requests import Asked
from kelpie_sem.explorer.workspace import Workspace
from kelpie_sem.progress import Advance, shown_by

MOST_BYTES = 2**20  # of a request's body

View = Callable[[Asked], Response]

_GET, _POST, _BOTH = ["GET"], ["POST"], ["GET", "POST"]
_VIEWS: dict[str, tuple[View, list[str]]] = {
    "/": (browsing.home, _GET),
    "/search": (browsing.search, _GET),
    "/entity": (browsing.entity, _GET),
    "/answers": (browsing.answers, _GET),
    "/why": (asking.why, _GET),
    "/what-if": (asking.what_if, _BOTH),
    **{f"/{name}": (partial(curating.listing, name), _BOTH) for name in ("predict", "audit", "rules")},
    "/job": (curating.job, _BOTH),
    "/decide": (curating.decide, _POST),
    "/decisions": (curating.decisions, _GET),
    "/decisions.csv": (curating.decisions_csv, _GET),
    "/accepted.ttl": (partial(curating.decisions_turtle, True), _GET),
    "/rejected.ttl": (partial(curating.decisions_turtle, False), _GET),
    "/sparql": (endpoint.sparql, _BOTH),
}


def routes(work: Workspace, seconds: float) -> list[Route]:
    return [Route(path, _bounded(view, work, seconds), methods=methods) for path, (view, methods) in _VIEWS.items()]


def _bounded(view: View, work: Workspace, seconds: float) -> Callable[[Request], Awaitable[Response]]:
    """A view runs in a thread. Past the time limit it is left, and ends when it next reports progress."""

    async def answer(request: Request) -> Response:
        with anyio.move_on_after(seconds):
            body = b""
            try:
                async for chunk in request.stream():
                    if len(body := body + chunk) > MOST_BYTES:
                        return PlainTextResponse(f"A request may have {MOST_BYTES:,} bytes.", 413)
            except ClientDisconnect:
                return Response(status_code=400)
            fields = request.query_params.multi_items()
            if request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
                fields += QueryParams(body).multi_items()
            asked = Asked(work, request.method, request.url.path, QueryParams(fields), request.headers, body)
            return await anyio.to_thread.run_sync(_run, view, asked, time.monotonic() + seconds, abandon_on_cancel=True)
        return PlainTextResponse(f"This took longer than the limit of {seconds:g} s.", 503)

    return answer


def _run(view: View, asked: Asked, deadline: float) -> Response:
    def check_the_time(_units: int) -> None:
        if time.monotonic() > deadline:
            raise KelpieError("This took too long.")

    @contextmanager
    def display(_doing: str, _total: int) -> Iterator[Advance]:
        yield check_the_time

    try:
        with shown_by(display):
            return view(asked)
    except KelpieError as error:
        return asked.page("error", 400, message=str(error))
