"""Loading a whole XML file, so that it can be edited in place and written back."""

import re

from lxml import etree

from nmt.corpus.formats.markup import Element, xml_error
from nmt.documents.files import File
from nmt.errors import UserError

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

_DECLARED = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_DECLARATION = re.compile(r"(<\?xml\s[^>]*>)?\s*")


class Tree:
    """An XML tree that preserves the declaration, encoding, line endings, comments and CDATA."""

    def __init__(self, file: File) -> None:
        declared = _DECLARED.match(file.data)
        self._text = file.decode(declared[1].decode() if declared else None)
        content = self._text.content
        start = _DECLARATION.match(content)
        assert start
        self._start, self._end = start[0], content[len(content.rstrip()) :]
        # libxml2 limits nesting depth and entity expansion, so no such check is needed here.
        parser = etree.XMLParser(
            resolve_entities="internal", load_dtd=False, no_network=True, strip_cdata=False
        )
        try:
            lines_before = "\n" * self._start.count("\n")
            self.root = etree.fromstring((lines_before + content[start.end() :]).encode(), parser)
        except etree.XMLSyntaxError as error:
            raise xml_error(file.name, error) from None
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
    """An element's tag without its namespace, or "" for a comment or processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def append_text(parent: Element, text: str) -> None:
    last = next(parent.iterchildren(reversed=True), None)
    if last is None:
        parent.text = (parent.text or "") + text
    else:
        last.tail = (last.tail or "") + text
