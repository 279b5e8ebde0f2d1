"""XML that is read whole, changed in a few places, and written again."""

import re
from typing import Any

from lxml import etree

from nmt.documents.files import File
from nmt.errors import UserError

Element = Any
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

_DECLARED = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_DECLARATION = re.compile(r"(<\?xml\s[^>]*>)?\s*")


class Tree:
    """Keeps the file's declaration, encoding, line ends, comments and CDATA sections."""

    def __init__(self, file: File) -> None:
        declared = _DECLARED.match(file.data)
        self._text = file.decode(declared[1].decode() if declared else None)
        content = self._text.content
        start = _DECLARATION.match(content)
        assert start
        self._start, self._end = start[0], content[len(content.rstrip()) :]
        # libxml2 itself limits the depth, and how far the file's own entities expand.
        parser = etree.XMLParser(
            resolve_entities="internal", load_dtd=False, no_network=True, strip_cdata=False
        )
        try:
            lines_before = "\n" * self._start.count("\n")
            self.root = etree.fromstring((lines_before + content[start.end() :]).encode(), parser)
        except etree.XMLSyntaxError as error:
            cause = str(error.msg).partition(", line ")[0].strip()
            raise UserError(
                f"{file.name}, line {error.lineno or 1}: not well-formed XML ({cause}). "
                "Correct it, or export it again."
            ) from None
        for entity in self.root.iter(etree.Entity):
            raise UserError(
                f"{file.name}, line {entity.sourceline}: the entity {entity.text} is not defined. "
                "Write the character in its place."
            )

    def encode(self) -> bytes:
        body = etree.tostring(self.root.getroottree(), encoding="unicode")
        body = body.replace("\n", self._text.newline)
        return self._text.encode_markup(self._start + body + self._end)


def name_of(element: Element) -> str:
    """The tag without its namespace. A comment or a processing instruction has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def append_text(parent: Element, text: str) -> None:
    last = next(parent.iterchildren(reversed=True), None)
    if last is None:
        parent.text = (parent.text or "") + text
    else:
        last.tail = (last.tail or "") + text
