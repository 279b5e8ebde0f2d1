"""Wrapping the texts of `/translate` as documents, so that they take the same path as files."""

import codecs
import re

from nmt.direction import Direction
from nmt.documents.document import Document
from nmt.documents.files import File
from nmt.documents.formats.html import Html
from nmt.documents.segments import Segment, Targets
from nmt.documents.templates import written
from nmt.errors import UserError

_AFTER_BLANK_LINE = re.compile(r"(?<=\n\n)|(?<=\n\r\n)")


class PlainText(Document):
    """Plain text from a request. Each paragraph is one segment, and keeps its line breaks."""

    def _extract(self) -> list[Segment]:
        self._text, line = self.file.decode(), 1
        self._paragraphs = []
        for paragraph in _AFTER_BLANK_LINE.split(self._text.content):
            self._paragraphs.append(Segment([paragraph], f"line {line}"))
            line += paragraph.count("\n")
        return self._paragraphs

    def merge(self, targets: Targets) -> bytes:
        return self._text.encode("".join(written(targets[p].pieces) for p in self._paragraphs))


def document_of(text: str, format: str, direction: Direction | None) -> Document:
    if "\0" in text:
        raise UserError("`q` has a null character, so it is not text. Remove the character.")
    # The byte order mark forces UTF-8, whatever encoding an HTML text declares.
    file = File("`q`", codecs.BOM_UTF8 + text.encode())
    return (Html if format == "html" else PlainText)(file, direction)


def text_in(merged: bytes) -> str:
    """Decode the merged bytes of a document that `document_of` made."""
    return merged.decode("utf-8-sig")
