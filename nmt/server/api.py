"""The handlers of LibreTranslate's endpoints, and of nmt's own `/models`."""

from dataclasses import asdict, replace
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from nmt.corpus.opening import COMPRESSION
from nmt.documents.formats import FORMATS, extract, output_name
from nmt.documents.scripts import is_right_to_left
from nmt.documents.translating import Translated
from nmt.errors import UserError
from nmt.languages import language_of
from nmt.server.admission import Admission
from nmt.server.batching import Batcher
from nmt.server.detection import detect
from nmt.server.downloads import KEPT_MINUTES, Downloads
from nmt.server.engines import Engines
from nmt.server.parameters import FileRequest, TextRequest, Texts, validated
from nmt.server.service import Service
from nmt.server.texts import document_of, text_in

# Up to this size, parsing a request takes less time than handing it to another thread.
_SMALL_CHARACTERS, _SMALL_TEXTS = 5_000, 100

Json = dict[str, Any]


class Api:
    def __init__(self, engines: Engines, admission: Admission, batcher: Batcher) -> None:
        self._engines, self._admission = engines, admission
        self._service = Service(engines, batcher)
        self._downloads = Downloads(4 * admission.limits.bytes_held)

    async def translate(self, request: Request, parameters: Json) -> Json:
        asked = validated(TextRequest, parameters)
        texts = asked.texts
        answer = await self._service.translate(
            asked,
            lambda direction: [document_of(text, asked.format, direction) for text in texts],
            is_small=len(texts) <= _SMALL_TEXTS and sum(map(len, texts)) <= _SMALL_CHARACTERS,
        )
        columns: dict[str, list[Any]] = {
            "translatedText": [text_in(document.data) for document in answer.documents],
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
        if COMPRESSION.search(asked.file.name):
            raise UserError(f"{asked.file.name} is compressed. Unpack it, and send the document.")
        limit = self._admission.limits.bytes_held
        file = replace(asked.file, encoding=asked.encoding, max_bytes=limit)
        answer = await self._service.translate(
            asked, lambda direction: [extract(file, direction)], is_small=False
        )
        (document,), path = answer.documents, PurePosixPath(output_name(file.name))
        name = f"{path.stem}.{answer.engine.direction.target}{path.suffix}"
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
        return Response(file.data, 200, saving, "application/octet-stream")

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
        first = next(iter(self._engines.directions.values()))[0]
        needs_key = self._admission.key is not None
        return {
            "charLimit": -1,
            "frontendTimeout": 400,
            "apiKeys": needs_key,
            "keyRequired": needs_key,
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": list(FORMATS),
            "language": {"source": _language(first.source), "target": _language(first.target)},
        }


def _language(code: str) -> Json:
    """A language's code and English name. If the code is not a known language, it is the name."""
    found = language_of(code)
    return {"code": code, "name": found.display_name() if found else code}


def _flags_of(document: Translated) -> list[str]:
    return list(dict.fromkeys(flag for flagged in document.flagged for flag in flagged.flags))
