"""LibreTranslate's endpoints, `/models` and the front page. docs/serving.md describes them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from functools import partial
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from nmt.documents.formats import FORMATS, extract, output_suffix
from nmt.documents.layout import is_right_to_left
from nmt.documents.translating import Translated
from nmt.errors import UserError
from nmt.server.admission import Admission, Limits
from nmt.server.detection import detect
from nmt.server.downloads import KEPT_MINUTES, Downloads
from nmt.server.models import Engines, language_name
from nmt.server.parameters import FileRequest, TextRequest, Texts, parameters_of, validated
from nmt.server.service import Service
from nmt.server.texts import document_of, text_of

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
_SMALL_CHARACTERS, _SMALL_TEXTS = 5_000, 100

Json = dict[str, Any]
Endpoint = Callable[[Request], Awaitable[Response]]


def application(engines: Engines, key: str | None, limits: Limits) -> Starlette:
    api = Api(engines, Admission(key, limits))
    posts = {
        "/translate": api.translate,
        "/translate_file": api.translate_file,
        "/detect": api.detect,
    }
    gets: dict[str, Callable[[Request], object]] = {
        "/languages": api.languages,
        "/models": api.models,
        "/frontend/settings": api.settings,
        "/health": lambda request: {"status": "ok"},
        "/download_file/{address}": api.download,
        **{path: partial(_static, *file) for path, file in _PAGE.items()},
    }
    return Starlette(
        routes=[
            *(Route(path, api.posting(work), methods=["POST"]) for path, work in posts.items()),
            *(Route(path, api.getting(work)) for path, work in gets.items()),
        ],
        exception_handlers=dict.fromkeys(
            (HTTPException, UserError, ClientDisconnect, Exception), _failure
        ),
        lifespan=api.running,
    )


class Api:
    def __init__(self, engines: Engines, admission: Admission) -> None:
        self._engines, self._admission, self._service = engines, admission, Service(engines)
        self._downloads = Downloads(4 * admission.limits.bytes_held)

    @asynccontextmanager
    async def running(self, app: Starlette) -> AsyncIterator[None]:
        rounds = asyncio.create_task(self._service.batcher.run())
        yield
        rounds.cancel()

    def getting(self, work: Callable[[Request], object]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            self._admission.check_origin(request)
            found = work(request)
            return found if isinstance(found, Response) else JSONResponse(found, headers=_HEADERS)

        return endpoint

    def posting(self, work: Callable[[Request, Json], Coroutine[None, None, object]]) -> Endpoint:
        """An endpoint that needs the key, and a place in the queue."""

        async def endpoint(request: Request) -> Response:
            self._admission.check_origin(request)
            async with self._admission.admitted(request) as body:
                parameters = await parameters_of(request, body)
                self._admission.check_key(parameters.get("api_key"))
                found = await _while_connected(request, work(request, parameters))
            return JSONResponse(found, headers=_HEADERS)

        return endpoint

    async def translate(self, request: Request, parameters: Json) -> Json:
        asked = validated(TextRequest, parameters)
        texts = asked.texts
        answer = await self._service.translate(
            asked,
            lambda direction: [document_of(text, asked.format, direction) for text in texts],
            is_small=len(texts) <= _SMALL_TEXTS and sum(map(len, texts)) <= _SMALL_CHARACTERS,
        )
        columns: dict[str, list[Any]] = {
            "translatedText": [text_of(document.data) for document in answer.documents],
            "confidence": [document.confidence for document in answer.documents],
            "flags": [_flags_of(document) for document in answer.documents],
        }
        if answer.detected:
            columns["detectedLanguage"] = [answer.detected] * len(texts)
        if asked.alternatives > 0:
            columns["alternatives"] = [[]] * len(texts)
        is_list = isinstance(asked.q, list)
        found = {name: values if is_list else values[0] for name, values in columns.items()}
        return found | {"model": answer.engine.model}

    async def translate_file(self, request: Request, parameters: Json) -> Json:
        asked = validated(FileRequest, parameters)
        file = replace(asked.file, max_bytes=self._admission.limits.bytes_held)
        answer = await self._service.translate(
            asked, lambda direction: [extract(file, direction)], is_small=False
        )
        (document,), stem = answer.documents, PurePosixPath(file.name).stem
        name = f"{stem}.{answer.engine.direction.target}{output_suffix(file.name)}"
        address = self._downloads.add(name, document.data)
        return {
            "translatedFileUrl": f"{request.base_url}download_file/{address}",
            "model": answer.engine.model,
            "segments": document.segments,
            "confidence": document.confidence,
            "flags": _flags_of(document),
            "flagged": [*map(asdict, document.flagged)],
        } | ({"detectedLanguage": answer.detected} if answer.detected else {})

    async def detect(self, request: Request, parameters: Json) -> object:
        return detect(validated(Texts, parameters).texts)

    def download(self, request: Request) -> Response:
        if not (file := self._downloads.get(request.path_params["address"])):
            kept = f"A file is kept for up to {KEPT_MINUTES} minutes"
            raise HTTPException(404, f"There is no such file. {kept}: translate it again.")
        saving = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, '')}"}
        return Response(file.data, 200, _HEADERS | saving, "application/octet-stream")

    def languages(self, request: Request) -> list[Json]:
        return [
            _language(code) | {"targets": targets, "rightToLeft": is_right_to_left(code)}
            for code, targets in self._engines.targets.items()
        ]

    def models(self, request: Request) -> list[Json]:
        return [
            {"name": name, "directions": [[d.source, d.target] for d in directions]}
            for name, directions in self._engines.directions.items()
        ]

    def settings(self, request: Request) -> Json:
        first, needs_key = next(iter(self._engines.directions.values()))[0], self._admission.key
        return {
            "charLimit": -1,
            "frontendTimeout": 400,
            "apiKeys": needs_key is not None,
            "keyRequired": needs_key is not None,
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": list(FORMATS),
            "language": {"source": _language(first.source), "target": _language(first.target)},
        }


async def _while_connected(request: Request, work: Coroutine[None, None, object]) -> object:
    """Give up the work if its client goes away. The request's body must have been read."""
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
    """The API gives every error as `{"error": message}`."""
    if isinstance(error, HTTPException):
        headers = _HEADERS | dict(error.headers or {})
        return JSONResponse({"error": error.detail}, error.status_code, headers)
    if isinstance(error, UserError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400, _HEADERS)
    return JSONResponse({"error": "The server failed. Its log has the cause."}, 500, _HEADERS)


def _static(name: str, kind: str, request: Request) -> Response:
    return Response((files("nmt.server") / "page" / name).read_bytes(), 200, _HEADERS, kind)


def _language(code: str) -> Json:
    return {"code": code, "name": language_name(code)}


def _flags_of(document: Translated) -> list[str]:
    return list(dict.fromkeys(flag for flagged in document.flagged for flag in flagged.flags))
