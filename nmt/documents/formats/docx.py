"""Word documents (DOCX).

The body, headers, footers, notes and comments are translated, including their tables, text boxes
and image descriptions. All other files in the ZIP archive are copied unchanged.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from nmt.documents.codes import Piece
from nmt.documents.document import Document
from nmt.documents.formats.docx_paragraph import Fields, Paragraph
from nmt.documents.segments import Segment, Targets
from nmt.documents.templates import written
from nmt.documents.trees import Element, Tree
from nmt.errors import UserError

_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
_KINDS = ("document.main", "header", "footer", "footnotes", "endnotes", "comments")
_TRANSLATED = [_TYPE.format(kind) for kind in _KINDS]
# Older versions of Word use an image's path or URL as its description, which is not translated.
_LOCATION = re.compile(r"https?://\S+|.*\.(png|jpe?g|gif|bmp|tiff?|svg|[ew]mf)", re.IGNORECASE)


class _Description:
    """The alternative text or the title of a picture or a shape."""

    def __init__(self, element: Element, attribute: str, place: str) -> None:
        self._element, self._attribute = element, attribute
        self.segments = [Segment([element.get(attribute)], place)]

    def write(self, pieces: list[Piece]) -> None:
        self._element.set(self._attribute, written(pieces))


class Docx(Document):
    def _extract(self) -> list[Segment]:
        self._members = self._unpacked()
        contents = {info.filename.lower(): (info.filename, data) for info, data in self._members}
        self._parts: dict[str, tuple[Tree, list[Paragraph | _Description]]] = {}
        for name in self._part_names(contents):
            name, data = contents[name]
            tree, label = self._tree(name, data), name.rpartition("/")[2].removesuffix(".xml")
            self._parts[name] = tree, list(_passages(tree.root, label))
        return [s for _, passages in self._parts.values() for p in passages for s in p.segments]

    def merge(self, targets: Targets) -> bytes:
        if not targets.any_changed:
            return self.file.data
        changed = {}
        for name, (tree, passages) in self._parts.items():
            for passage in passages:
                if any(targets[segment].is_changed for segment in passage.segments):
                    passage.write([p for s in passage.segments for p in targets[s].pieces])
                    changed[name] = tree
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for info, data in self._members:
                part = changed.get(info.filename)
                archive.writestr(copy(info), part.encode() if part else data)
        return packed.getvalue()

    def _unpacked(self) -> list[tuple[zipfile.ZipInfo, bytes]]:
        try:
            with zipfile.ZipFile(io.BytesIO(self.file.data)) as archive:
                self.file.check_size(sum(info.file_size for info in archive.infolist()))
                # Reading only the declared size guards against a member that expands beyond it.
                return [(i, archive.open(i).read(i.file_size + 1)) for i in archive.infolist()]
        except UserError:
            raise
        except Exception as error:  # each decompressor has errors of its own, with no common base
            raise self._invalid(str(error)) from None

    def _part_names(self, contents: dict[str, tuple[str, bytes]]) -> list[str]:
        """The lower-case names of the archive's XML files that contain text, the body first."""
        if "[content_types].xml" not in contents:
            raise self._invalid("it has no [Content_Types].xml")
        declared = self._tree(*contents["[content_types].xml"]).root
        types = {
            e.get("PartName", "").lstrip("/").lower(): e.get("ContentType")
            for e in declared.iter("{*}Override")
        }
        # Some programs declare the body's content type as the default for all XML files instead.
        if any(e.get("ContentType") == _TRANSLATED[0] for e in declared.iter("{*}Default")):
            types.setdefault("word/document.xml", _TRANSLATED[0])
        names = [
            name
            for kind in _TRANSLATED
            for name in types
            if types[name] == kind and name in contents
        ]
        if not names or types[names[0]] != _TRANSLATED[0]:
            raise self._invalid("it has no body")
        return names

    def _tree(self, name: str, data: bytes) -> Tree:
        return Tree(replace(self.file, name=f"{self.file.name}/{name}", data=data, encoding=None))

    def _invalid(self, cause: str) -> UserError:
        return UserError(
            f"{self.file.name} is not a valid DOCX document ({cause}). Open it in a word "
            "processor, and save it as .docx without a password."
        )


def _passages(root: Element, part: str) -> Iterator[Paragraph | _Description]:
    fields = Fields()
    for number, element in enumerate(root.iter(f"{root.tag.rpartition('}')[0]}}}p"), 1):
        yield Paragraph(element, fields, f"{part}, paragraph {number}")
    for number, element in enumerate(root.iter("{*}docPr"), 1):
        for attribute in ("title", "descr"):
            if (text := element.get(attribute)) and not _LOCATION.fullmatch(text):
                yield _Description(element, attribute, f"{part}, picture {number}")
