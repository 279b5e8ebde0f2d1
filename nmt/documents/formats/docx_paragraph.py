"""Converting a paragraph of a Word document to text with inline codes, and back.

Word splits a sentence into runs wherever it was edited or spell-checked. This module joins runs
with the same character formatting, here called a style. The paragraph's base style needs no code,
and each span in another style becomes a pair of codes.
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
# These elements refer to the source wording, so they are dropped from a translated paragraph.
_OUTDATED = ("proofErr", "lastRenderedPageBreak", "softHyphen")
_BREAKS = ("br", "cr", "tab", "ptab")
_INVISIBLE = ("del", "moveFrom", "commentReference", "instrText", "delInstrText", "delText")
_FIRST_IN_NOTE = ("footnoteRef", "endnoteRef", "annotationRef")
_INVISIBLE_PROPERTIES = ("lang", "noProof")
# Fields whose result is translated. Word recomputes all others, such as page numbers, dates and
# citations.
_FIELDS_WITH_TEXT = ("HYPERLINK", "TOC", "REF", "STYLEREF", "FORMTEXT")


@dataclass(frozen=True)
class _Style:
    """A run's character formatting. Two styles are equal if their keys are."""

    key: Hashable
    properties: Element = field(compare=False)


@dataclass(frozen=True)
class _Text:
    text: str
    style: _Style


@dataclass(frozen=True)
class _Kept:
    """An element that is written back unchanged, inside a run if it has a style."""

    element: Element
    style: _Style | None = None


@dataclass(frozen=True)
class _Container:
    """The start of a link, tracked insertion or content control. Without `element`, its end."""

    element: Element = None


class Fields:
    """Tracks which Word fields are open. A field such as a table of contents spans paragraphs."""

    def __init__(self) -> None:
        self._instructions: list[list[str]] = []
        self._computed: list[bool] = [False]

    @property
    def is_computed(self) -> bool:
        """Whether the current text is a field instruction, or a result that Word recomputes."""
        return self._computed[-1]

    def add_instruction(self, text: str) -> None:
        if self._instructions:
            self._instructions[-1].append(text)

    def enter(self, kind: str) -> Role:
        """Track a field's `begin`, `separate` or `end` marker, and return its code's role."""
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
        lengths = Counter[_Style]()
        for text in contents:
            if isinstance(text, _Text):
                lengths[text.style] += len(text.text.strip())
        # The base style is unformatted text if there is any, even beside a longer link or bold
        # span. Otherwise it is the style with the most text.
        plain = (style for style, length in lengths.items() if length and not style.key)
        self._style = next(plain, None) or max(
            lengths, key=lengths.__getitem__, default=_Style((), None)
        )
        self.segments = split_at_breaks(list(self._with_styles(contents)), place)

    def write(self, pieces: list[Piece]) -> None:
        parent, style = self._element, self._style
        parent[:] = [child for child in parent if name_of(child) == "pPr"]
        for piece in pieces:
            markup = piece if isinstance(piece, str) else piece.markup
            if isinstance(markup, _Style):
                style = markup
            elif isinstance(markup, str):
                self._run(parent, style).extend(self._texts(markup))
            elif isinstance(markup, _Kept):
                (self._run(parent, markup.style) if markup.style else parent).append(markup.element)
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
            elif name.endswith(("Start", "End")):  # the range of a bookmark or a comment
                role = Role.OPEN if name.endswith("Start") else Role.CLOSE
                pair = name.removesuffix("Start").removesuffix("End"), self._get(child, "id")
                yield Code(role, _Kept(child), pair)
            else:
                yield Code(Role.MARK if name in _INVISIBLE or not name else Role.WORD, _Kept(child))

    def _run_contents(self, run: Element) -> Iterator[_Text | Code]:
        style = _style_of(run.find(f"{self._space}rPr"))
        for child in run:
            name, kept = name_of(child), _Kept(child, style)
            if name in _PROPERTIES or name in _OUTDATED:
                continue
            if name in ("t", "noBreakHyphen") and not self._fields.is_computed:
                yield _Text(
                    "\u2011" if name != "t" else (child.text or "").replace("\n", " "), style
                )
            # Keep only a ruby's base text, as its pronunciation guide would not fit a translation.
            elif name == "ruby":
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

    def _with_styles(self, contents: list[_Text | Code]) -> Iterator[Piece]:
        """Yield the pieces, with a pair of codes around each span that is not in the base style.

        A span continues across single codes, but ends at a break and at the start or end of a pair.
        """
        for _, group in groupby(
            contents,
            lambda c: isinstance(c, Code) and c.role in (Role.OPEN, Role.CLOSE, Role.BREAK),
        ):
            style, waiting = self._style, list[Piece]()
            for content in group:
                if isinstance(content, Code):
                    waiting.append(content)
                elif content.text in ("", " "):  # a space's style is barely visible
                    waiting.append(content.text)
                else:
                    if content.style != style:
                        yield from self._end_of(style)
                    yield from waiting
                    if content.style not in (style, self._style):
                        yield Code(Role.OPEN, content.style, "style")
                    yield content.text
                    style, waiting = content.style, []
            yield from (*self._end_of(style), *waiting)

    def _end_of(self, style: _Style) -> list[Code]:
        return [Code(Role.CLOSE, self._style, "style")] * (style != self._style)

    def _run(self, parent: Element, style: _Style) -> Element:
        run = parent.makeelement(f"{self._space}r")
        parent.append(run)
        if style.properties is not None:
            run.append(deepcopy(style.properties))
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


def _style_of(properties: Element) -> _Style:
    """The style of a run, ignoring its proofing language and font hints, which are invisible."""
    key = []
    for element in () if properties is None else properties.iterdescendants("{*}*"):
        values = tuple(sorted(item for item in element.items() if not item[0].endswith("}hint")))
        if name_of(element) not in _INVISIBLE_PROPERTIES and (
            values or name_of(element) != "rFonts"
        ):
            key.append((element.tag, values))
    return _Style(tuple(key), properties)


def _role_in_run(element: Element) -> Role:
    name = name_of(element)
    if name in _FIRST_IN_NOTE:
        return Role.FENCE
    is_floating = (
        name in ("drawing", "AlternateContent") and element.find(".//{*}anchor") is not None
    )
    return Role.MARK if is_floating or name in _INVISIBLE or not name else Role.WORD


def _has_text(instruction: str) -> bool:
    return instruction.strip().upper().startswith(_FIELDS_WITH_TEXT)
