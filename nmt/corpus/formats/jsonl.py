"""JSON Lines, or one JSON array of the same records."""

import codecs
import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from nmt.corpus.formats.records import read_records
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.lines import raw_lines
from nmt.corpus.opening import Source
from nmt.errors import UserError

_BEFORE_TEXT = b" \t\r\n\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16


def read(source: Source, request: Request) -> Iterator[Unit]:
    return read_records(str(source), _records(source, request), request)


def _records(source: Source, request: Request) -> Iterator[tuple[str, Any]]:
    with source.open() as stream:  # `json.dump` writes an array of any size as one line
        is_array = stream.peek().lstrip(_BEFORE_TEXT).startswith(b"[")
    lines, started = raw_lines(source, request.how.encoding, whole=is_array), False
    for number, line in enumerate(lines, 1):
        if not started and line.lstrip().startswith("["):
            array = _parse(source, number, "\n".join(chain([line], lines)))
            yield from ((f"item {index}", record) for index, record in enumerate(array, 1))
        elif line.strip():
            started = True
            yield f"line {number}", _parse(source, number, line)


def _parse(source: Source, number: int, text: str) -> Any:
    try:
        return json.loads(text, strict=False)  # allows unescaped tabs in strings
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{source}, line {number + getattr(error, 'lineno', 1) - 1}: not valid JSON "
            f"({getattr(error, 'msg', 'too large or too deep')}). Write one object on each line."
        ) from None
