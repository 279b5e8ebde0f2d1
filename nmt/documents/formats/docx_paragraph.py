"""A paragraph of a Word document, as text with codes and back.

Word splits a sentence into runs wherever it was edited or spell-checked. Runs that look alike are
joined here, the commonest look needs no code, and each other look becomes a pair of codes.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import groupby

from nmt.documents.codes import Code, Piece, Role
from nmt.documents.segments import split_at_breaks
from nmt.documents.trees import XML_SPACE, Element, name_of

_CONTAINERS = (
    *("hyperlink", "ins", "moveTo", "dir", "bdo"),
    *("smartTag", "customXml", "sdt", "sdtContent"),
)
_PROPERTIES = ("pPr", "rPr", "sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr")
# These belong to the source's words, and are left out of a translated paragraph.
_OUTDATED = ("proofErr", "lastRenderedPageBreak", "softHyphen")
_BREAKS = ("br", "cr", "tab", "ptab")
_UNSEEN = ("del", "moveFrom", "commentReference", "instrText", "delInstrText", "delText")
_FIRST_IN_NOTE = ("footnoteRef", "endnoteRef", "annotationRef")
_UNSEEN_PROPERTIES = ("lang", "noProof")
# Word computes the result of any other field, such as a page number, a date or a citation.
_FIELDS_WITH_TEXT = ("HYPERLINK", "TOC", "REF", "STYLEREF", "FORMTEXT")


@dataclass(frozen=True)
class _Look:
    """A run's formatting."""

    key: Hashable
    properties: Element = field(compare=False)


@dataclass(frozen=True)
class _Text:
    text: str
    look: _Look


@dataclass(frozen=True)
class _Kept:
    """An element that is put back as it is. One with a look goes into a run."""

    element: Element
    look: _Look | None = None


@dataclass(frozen=True)
class _Container:
    """The start of a link, a tracked insertion or a content control. Its end has no element."""

    element: Element = None


class Fields:
    """The fields that are open in a part. One such as a table of contents spans paragraphs."""

    def __init__(self) -> None:
        self._instructions: list[list[str]] = []
        self._computed: list[bool] = [False]

    @property
    def is_computed(self) -> bool:
        """Whether the text that comes now is an instruction, or a result that Word works out."""
        return self._computed[-1]

    def add_instruction(self, text: str) -> None:
        if self._instructions:
            self._instructions[-1].append(text)

    def enter(self, kind: str) -> Role:
        """Take account of a field's `begin`, `separate` or `end`, and return its role."""
        if kind == "begin":
            self._instructions.append([])
            self._computed.append(True)
            return Role.OPEN
        if not self._instructions:
            return Role.FENCE
        if kind == "separate":
            self._computed[-1] = self._computed[-2] or not _has_text(
                "".join(self._instructions[-1])
            )
            return Role.MARK
        del self._instructions[-1], self._computed[-1]
        return Role.CLOSE


class Paragraph:
    def __init__(self, element: Element, fields: Fields, place: str) -> None:
        self._element, self._fields = element, fields
        self._space = element.tag.removesuffix("p")
        contents = list(self._contents(element))
        lengths = Counter[_Look]()
        for text in contents:
            if isinstance(text, _Text):
                lengths[text.look] += len(text.text.strip())
        # Plain text next to a long link or a long stretch in bold is still the normal look.
        plain = (look for look, length in lengths.items() if length and not look.key)
        self._look = next(plain, None) or max(
            lengths, key=lengths.__getitem__, default=_Look((), None)
        )
        self.segments = split_at_breaks(list(self._with_looks(contents)), place)

    def write(self, pieces: list[Piece]) -> None:
        parent, look = self._element, self._look
        parent[:] = [child for child in parent if name_of(child) == "pPr"]
        for piece in pieces:
            markup = piece if isinstance(piece, str) else piece.markup
            if isinstance(markup, _Look):
                look = markup
            elif isinstance(markup, str):
                self._run(parent, look).extend(self._texts(markup))
            elif isinstance(markup, _Kept):
                (self._run(parent, markup.look) if markup.look else parent).append(markup.element)
            elif markup.element is None:
                parent = parent.getparent()
            else:
                markup.element[:] = [c for c in markup.element if name_of(c) in _PROPERTIES]
                parent.append(markup.element)
                parent = markup.element

    def _contents(self, parent: Element) -> Iterator[_Text | Code]:
        for child in parent:
            name = name_of(child)
            if name in _PROPERTIES or name in _OUTDATED:
                continue
            if name == "r":
                yield from self._run_contents(child)
            elif name in _CONTAINERS or (
                name == "fldSimple" and _has_text(self._get(child, "instr"))
            ):
                yield Code(Role.OPEN, _Container(child), child)
                yield from self._contents(child)
                yield Code(Role.CLOSE, _Container(), child)
            elif name.endswith(("Start", "End")):  # of a bookmark, or of the words under a comment
                role = Role.OPEN if name.endswith("Start") else Role.CLOSE
                pair = name.removesuffix("Start").removesuffix("End"), self._get(child, "id")
                yield Code(role, _Kept(child), pair)
            else:
                yield Code(Role.MARK if name in _UNSEEN or not name else Role.WORD, _Kept(child))

    def _run_contents(self, run: Element) -> Iterator[_Text | Code]:
        look = _look_of(run.find(f"{self._space}rPr"))
        for child in run:
            name, kept = name_of(child), _Kept(child, look)
            if name in _PROPERTIES or name in _OUTDATED:
                continue
            if name in ("t", "noBreakHyphen") and not self._fields.is_computed:
                yield _Text(
                    "\u2011" if name != "t" else (child.text or "").replace("\n", " "), look
                )
            elif name == "ruby":  # its pronunciation guide would not fit a translation
                yield from (
                    c for base in child.iterchildren("{*}rubyBase") for c in self._contents(base)
                )
            elif name == "fldChar":
                yield Code(self._fields.enter(self._get(child, "fldCharType")), kept, "field")
            elif name in _BREAKS:
                yield Code(Role.BREAK, kept)
            else:
                self._fields.add_instruction(child.text or "" if name == "instrText" else "")
                yield Code(_role_in_run(child), kept)

    def _with_looks(self, contents: list[_Text | Code]) -> Iterator[Piece]:
        """A look lasts across what is not text, but not across the start or end of a pair."""
        for _, group in groupby(
            contents,
            lambda c: isinstance(c, Code) and c.role in (Role.OPEN, Role.CLOSE, Role.BREAK),
        ):
            look, waiting = self._look, list[Piece]()
            for content in group:
                if isinstance(content, Code):
                    waiting.append(content)
                elif content.text in ("", " "):  # whose look is hardly seen
                    waiting.append(content.text)
                else:
                    if content.look != look:
                        yield from self._end_of(look)
                    yield from waiting
                    if content.look not in (look, self._look):
                        yield Code(Role.OPEN, content.look, "look")
                    yield content.text
                    look, waiting = content.look, []
            yield from (*self._end_of(look), *waiting)

    def _end_of(self, look: _Look) -> list[Code]:
        return [Code(Role.CLOSE, self._look, "look")] * (look != self._look)

    def _run(self, parent: Element, look: _Look) -> Element:
        run = parent.makeelement(f"{self._space}r")
        parent.append(run)
        if look.properties is not None:
            run.append(deepcopy(look.properties))
        return run

    def _texts(self, text: str) -> Iterator[Element]:
        for index, part in enumerate(text.split("\u2011")):
            if index:
                yield self._element.makeelement(f"{self._space}noBreakHyphen")
            element = self._element.makeelement(f"{self._space}t", {XML_SPACE: "preserve"})
            element.text = part
            yield element

    def _get(self, element: Element, attribute: str) -> str:
        return element.get(self._space + attribute, "")


def _look_of(properties: Element) -> _Look:
    """Word also records the language, and which of a run's fonts to prefer. Neither is a look."""
    key = []
    for element in () if properties is None else properties.iterdescendants("{*}*"):
        values = tuple(sorted(item for item in element.items() if not item[0].endswith("}hint")))
        if name_of(element) not in _UNSEEN_PROPERTIES and (values or name_of(element) != "rFonts"):
            key.append((element.tag, values))
    return _Look(tuple(key), properties)


def _role_in_run(element: Element) -> Role:
    name = name_of(element)
    if name in _FIRST_IN_NOTE:
        return Role.FENCE
    is_floating = (
        name in ("drawing", "AlternateContent") and element.find(".//{*}anchor") is not None
    )
    return Role.MARK if is_floating or name in _UNSEEN or not name else Role.WORD


def _has_text(instruction: str) -> bool:
    return instruction.strip().upper().startswith(_FIELDS_WITH_TEXT)
