"""Word documents: the body, headers, footers, footnotes and endnotes, with their tables and text
boxes. Every other part of the archive keeps its bytes."""

import io
import zipfile
from copy import copy
from dataclasses import replace

from nmt.documents.document import Document
from nmt.documents.formats.docx_paragraph import Fields, Paragraph
from nmt.documents.segments import Segment, Targets
from nmt.documents.trees import Tree
from nmt.errors import UserError

_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
_KINDS = ("document.main", "header", "footer", "footnotes", "endnotes")
_TRANSLATED = [_TYPE.format(kind) for kind in _KINDS]


class Docx(Document):
    def _extract(self) -> list[Segment]:
        self._members = self._unpacked()
        contents = {info.filename.lower(): (info.filename, data) for info, data in self._members}
        self._parts: dict[str, tuple[Tree, list[Paragraph]]] = {}
        for name in self._part_names(contents):
            name, data = contents[name]
            tree, fields = self._tree(name, data), Fields()
            label = name.rpartition("/")[2].removesuffix(".xml")
            found = enumerate(tree.root.iter(f"{tree.root.tag.rpartition('}')[0]}}}p"), 1)
            self._parts[name] = (
                tree,
                [Paragraph(p, fields, f"{label}, paragraph {n}") for n, p in found],
            )
        return [s for _, paragraphs in self._parts.values() for p in paragraphs for s in p.segments]

    def merge(self, targets: Targets) -> bytes:
        if not targets.any_changed:
            return self.file.data
        changed = {}
        for name, (tree, paragraphs) in self._parts.items():
            for paragraph in paragraphs:
                if any(targets[segment].is_changed for segment in paragraph.segments):
                    paragraph.write([p for s in paragraph.segments for p in targets[s].pieces])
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
                # Asking for the stated size keeps a member that lies about it from expanding.
                return [(i, archive.open(i).read(i.file_size + 1)) for i in archive.infolist()]
        except UserError:
            raise
        except Exception as error:  # each decompressor has errors of its own, with no common base
            raise self._unsound(str(error)) from None

    def _part_names(self, contents: dict[str, tuple[str, bytes]]) -> list[str]:
        """Those with text, in small letters, the body first."""
        if "[content_types].xml" not in contents:
            raise self._unsound("it has no list of its parts")
        declared = self._tree(*contents["[content_types].xml"]).root
        types = {
            e.get("PartName", "").lstrip("/").lower(): e.get("ContentType")
            for e in declared.iter("{*}Override")
        }
        # Some programs give the body's type as the default for all XML.
        if any(e.get("ContentType") == _TRANSLATED[0] for e in declared.iter("{*}Default")):
            types.setdefault("word/document.xml", _TRANSLATED[0])
        names = [
            name
            for kind in _TRANSLATED
            for name in types
            if types[name] == kind and name in contents
        ]
        if not names or types[names[0]] != _TRANSLATED[0]:
            raise self._unsound("it has no body")
        return names

    def _tree(self, name: str, data: bytes) -> Tree:
        return Tree(replace(self.file, name=f"{self.file.name}/{name}", data=data, encoding=None))

    def _unsound(self, cause: str) -> UserError:
        return UserError(
            f"{self.file.name} is no sound DOCX document ({cause}). Open it in a word processor, "
            "and save it as .docx without a password."
        )
