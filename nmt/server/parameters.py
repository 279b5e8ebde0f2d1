"""Parsing and validating a request's parameters, from JSON, a form or the query string."""

import json
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, Iterable
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from pydantic import AfterValidator, BaseModel, Field, InstanceOf, ValidationError
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from nmt.documents.files import File
from nmt.errors import UserError

MAX_TEXTS = 10_000

Label = Annotated[str, Field(max_length=200)]
# Any constraint makes pydantic reject invalid Unicode, such as lone surrogates.
_Text = Annotated[str, Field(min_length=0)]


class Texts(BaseModel):
    q: _Text | Annotated[list[_Text], Field(max_length=MAX_TEXTS)] = Field(
        description=f"a text, or a list of up to {MAX_TEXTS:,} texts"
    )

    @property
    def texts(self) -> list[str]:
        return self.q if isinstance(self.q, list) else [self.q]


class Choice(BaseModel):
    """The parameters that select an engine."""

    source: Label = Field(description="a language's code, or `auto`")
    target: Label = Field(description="a language's code")
    model: Label | None = Field(None, description="a name from /models")


class TextRequest(Choice, Texts):
    format: Literal["text", "html"] = Field("text", description="`text` or `html`")
    alternatives: int = Field(0, description="a number")


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(name) from None
    return name


class FileRequest(Choice):
    file: InstanceOf[File] = Field(description="a file, sent as multipart/form-data")
    encoding: Annotated[Label, AfterValidator(_known_encoding)] | None = Field(
        None, description="the name of an encoding, such as cp1252"
    )


R = TypeVar("R", bound=BaseModel)


async def parameters_of(request: Request, body: bytes) -> dict[str, Any]:
    """Parse a request's parameters. Null and empty values count as unset, except an empty `q`."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        if kind == "multipart/form-data":
            given = await _multipart(request, body)
        # `curl -d` labels JSON as a form by default, so look at the body too.
        elif kind.endswith("json") or body.removeprefix(BOM_UTF8).lstrip().startswith(b"{"):
            given = json.loads(body)
        else:
            given = _form(body)
        given = _form(request.scope["query_string"]) | given
    except UnicodeError:
        raise UserError("The request is not in UTF-8. Send it in that encoding.") from None
    except (ValueError, TypeError, RecursionError, MultiPartException) as error:
        raise UserError(f"The request is neither a JSON object nor a form ({error}).") from None
    return {k: v for k, v in given.items() if v is not None and (v != "" or k == "q")}


def validated(kind: type[R], parameters: dict[str, Any]) -> R:
    try:
        return kind.model_validate(parameters)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name = str(error["loc"][0])
        fault = "missing" if error["type"] == "missing" else "not valid"
        wanted = kind.model_fields[name].description
        raise UserError(f"The parameter `{name}` is {fault}. Give {wanted}.") from None


def _form(encoded: bytes) -> dict[str, Any]:
    """Parse a URL-encoded form. Starlette would garble raw UTF-8, as from `curl -d q=Größe`."""
    fields = parse_qsl(encoded.decode(), True, errors="strict", max_num_fields=2 * MAX_TEXTS)
    return _gathered(fields)


async def _multipart(request: Request, body: bytes) -> dict[str, Any]:
    async def chunks() -> AsyncGenerator[bytes, None]:
        yield body

    form = await MultiPartParser(
        request.headers, chunks(), max_files=1, max_part_size=len(body)
    ).parse()
    try:
        return _gathered([(name, await _content(value)) for name, value in form.multi_items()])
    finally:
        await form.close()


async def _content(value: str | UploadFile) -> str | File:
    if isinstance(value, str):
        return value
    # Some clients send a whole path, with either kind of slash.
    return File(PureWindowsPath(value.filename or "file").name, await value.read())


def _gathered(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Collect form fields in a dict. A repeated field becomes a list."""
    values: dict[str, list[Any]] = {}
    for name, value in fields:
        values.setdefault(name, []).append(value)
    return {name: found if len(found) > 1 else found[0] for name, found in values.items()}
