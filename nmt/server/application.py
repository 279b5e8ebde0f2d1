"""The Starlette application: routes, admission checks, error responses and the web page."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import partial
from importlib.resources import files

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from nmt.errors import UserError
from nmt.server.admission import Admission, Limits
from nmt.server.api import Api, Json
from nmt.server.batching import Batcher
from nmt.server.engines import Engines
from nmt.server.parameters import parameters_of

_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_Get = Callable[[Request], object]
_Post = Callable[[Request, Json], Coroutine[None, None, object]]


def application(engines: Engines, key: str | None, limits: Limits) -> Starlette:
    admission, batcher = Admission(key, limits), Batcher()
    api = Api(engines, admission, batcher)
    posts: dict[str, _Post] = {
        "/translate": api.translate,
        "/translate_file": api.translate_file,
        "/detect": api.detect,
    }
    gets: dict[str, _Get] = {
        "/languages": api.languages,
        "/models": api.models,
        "/frontend/settings": api.settings,
        "/health": lambda request: {"status": "ok"},
        "/download_file/{address}": api.download,
        **{path: partial(_static, *file) for path, file in _PAGE.items()},
    }

    @asynccontextmanager
    async def running(app: Starlette) -> AsyncIterator[None]:
        rounds = asyncio.create_task(batcher.run())
        yield
        rounds.cancel()

    return Starlette(
        routes=[
            *(Route(p, partial(_post, admission, f), methods=["POST"]) for p, f in posts.items()),
            *(Route(p, partial(_get, admission, f)) for p, f in gets.items()),
        ],
        exception_handlers=dict.fromkeys(
            (HTTPException, UserError, ClientDisconnect, Exception), _failure
        ),
        lifespan=running,
    )


async def _get(admission: Admission, endpoint: _Get, request: Request) -> Response:
    admission.check_origin(request)
    found = endpoint(request)
    response = found if isinstance(found, Response) else JSONResponse(found)
    response.headers.update(_HEADERS)
    return response


async def _post(admission: Admission, endpoint: _Post, request: Request) -> Response:
    """Handle a POST. Unlike a GET, it needs the API key and counts against the request limits."""
    admission.check_origin(request)
    async with admission.admitted(request) as body:
        parameters = await parameters_of(request, body)
        admission.check_key(parameters.get("api_key"))
        found = await _while_connected(request, endpoint(request, parameters))
    return JSONResponse(found, headers=_HEADERS)


async def _while_connected(request: Request, work: Coroutine[None, None, object]) -> object:
    """Await `work`, and cancel it if the client disconnects.

    The request's body must already have been read, since any further message from the client is
    taken as a disconnection.
    """
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((working, leaving), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


async def _failure(request: Request, error: Exception) -> Response:
    """Convert an exception to the API's error response, `{"error": message}`."""
    if isinstance(error, HTTPException):
        headers = _HEADERS | dict(error.headers or {})
        return JSONResponse({"error": error.detail}, error.status_code, headers)
    if isinstance(error, UserError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400, _HEADERS)
    return JSONResponse({"error": "The server failed. Its log has the cause."}, 500, _HEADERS)


def _static(name: str, kind: str, request: Request) -> Response:
    return Response((files("nmt.server") / "page" / name).read_bytes(), media_type=kind)
