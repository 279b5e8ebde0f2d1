"""XLIFF 1.2 and 2.x. Segments that are untranslated and unlocked get a target."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

from lxml import etree

from nmt.corpus.formats.markup import XML_LANG
from nmt.documents.codes import Code, Piece, Role
from nmt.documents.document import Document
from nmt.documents.segments import Segment, Targets
from nmt.documents.trees import XML_SPACE, Element, Tree, append_text, name_of
from nmt.errors import UserError

_UNTRANSLATED = ("new", "needs-translation", "initial")  # tools may fill these with a copy
_FINISHED = ("final", "signed-off")
_STATE_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_STATE_2 = {"state": "translated", "subState": "nmt:machine-translation"}
_OPENING, _CLOSING = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_BREAKS = ("lb", "pb", "xlf:lb", "xlf:pb")


@dataclass
class _Gap:
    """A target to fill."""

    segment: Segment
    source: Element
    holder: Element
    """The `trans-unit` or `segment`, which gets a target if it has none."""


class Xliff(Document):
    def _extract(self) -> list[Segment]:
        self._tree = Tree(self.file)
        root = self._tree.root
        if name_of(root) != "xliff":
            raise UserError(f"{self.file.name} starts with <{name_of(root)}>, so it is not XLIFF.")
        self._space = root.tag.removesuffix("xliff")
        for element in (root, *root.iterchildren(f"{self._space}file")):
            self._check_language("source", element.get("source-language", element.get("srcLang")))
            self._check_language("target", element.get("target-language", element.get("trgLang")))
        self._holders = [*root.iter(f"{self._space}trans-unit", f"{self._space}segment")]
        # Some tools export an untranslated file with a copy of the source in each target, and
        # no state. Among real translations, such a copy is a word that needs none, such as "OK".
        self._has_only_copies = all(target in ("", source) for _, source, target in self._texts())
        self._subflows: dict[Element, Segment] = {}
        self._gaps = [
            _Gap(self._segment(source), source, holder)
            for holder in self._holders
            for source in self._untranslated(holder)
            if not _is_empty(source)
        ]
        return [*(gap.segment for gap in self._gaps), *self._subflows.values()]

    def merge(self, targets: Targets) -> bytes:
        if not self._gaps:
            return self.file.data
        for element, segment in self._subflows.items():  # innermost first
            _write(element, targets[segment].pieces)
        holders: dict[Element, list[_Gap]] = {}
        for gap in self._gaps:
            holders.setdefault(gap.holder, []).append(gap)
        for holder, gaps in holders.items():
            target = self._target(holder)
            marks = self._marks_for(target, holder) if name_of(gaps[0].source) == "mrk" else {}
            for gap in gaps:
                _write(marks.get(gap.source.get("mid"), target), targets[gap.segment].pieces)
            flags = dict.fromkeys(flag for gap in gaps for flag in targets[gap.segment].flags)
            self._record(holder, target, ", ".join(flags))
        return self._tree.encode()

    def finished(self) -> dict[str, bool]:
        return {
            source: target not in ("", source) and not self._is_by_machine(holder)
            for holder, source, target in self._texts()
        }

    def _texts(self) -> Iterator[tuple[Element, str, str]]:
        """Each holder, with the text of its source and of its target."""
        for holder in self._holders:
            source, target = self._child(holder, "source"), self._child(holder, "target")
            if source is not None:
                yield holder, _text(source), "" if target is None else _text(target)

    def _is_by_machine(self, holder: Element) -> bool:
        """Whether it still has the state that `merge` sets."""
        marks = (self._child(holder, "target"), _STATE_1), (holder, _STATE_2)
        return any(state.items() <= dict(element.attrib).items() for element, state in marks)

    def _child(self, element: Element, name: str) -> Element:
        return next(element.iterchildren(self._space + name), None)

    def _marks(self, element: Element) -> dict[str, Element]:
        """The segments of a unit of XLIFF 1.2, by their ids."""
        marks = () if element is None else element.iter(f"{self._space}mrk")
        return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}

    def _untranslated(self, holder: Element) -> Iterator[Element]:
        """The `source`, or those of its segments, that may be translated and have not been."""
        source, target = self._child(holder, "source"), self._child(holder, "target")
        state = holder.get("state") or (None if target is None else target.get("state"))
        translate = (e.get("translate") for e in (holder, *holder.iterancestors()))
        if source is None or next(filter(None, translate), "yes") == "no" or _is_locked(holder):
            return
        if state in _FINISHED or holder.get("approved") == "yes":
            return

        def is_open(original: Element, translation: Element) -> bool:
            if translation is None or _is_empty(translation):
                return True
            is_new = state in _UNTRANSLATED or (state is None and self._has_only_copies)
            return is_new and _text(original) == _text(translation)

        sources, done = self._marks(self._child(holder, "seg-source")), self._marks(target)
        if not sources or not (done or is_open(source, target)):
            yield from [source] * is_open(source, target)
            return
        # Trados locks a segment in an element of its own.
        locked = {seg.get("id") for seg in holder.iterfind("{*}seg-defs/{*}seg") if _is_locked(seg)}
        for mid, mark in sources.items():
            if mid not in locked and is_open(mark, done.get(mid)):
                yield mark

    def _segment(self, source: Element) -> Segment:
        return Segment(_protected(list(self._pieces(source))), f"line {source.sourceline}")

    def _pieces(self, parent: Element) -> Iterator[Piece]:
        """A code's markup is a new element, or None for the end of the innermost open one."""
        yield parent.text or ""
        for child in parent:
            name, kind = name_of(child), child.get("mtype", "") if name_of(child) else ""
            is_kept = kind in ("protected", "x-sdl-deleted") or (
                name and child.get("translate") == "no"
            )
            is_fixed = name and child.get("canReorder") in ("no", "firstNo")
            if name in ("g", "pc", "mrk") and not is_kept:
                opening = _Opening(child.makeelement(child.tag, child.attrib, child.nsmap))
                yield Code(Role.FENCE if is_fixed else Role.OPEN, opening, child)
                yield from self._pieces(child)
                yield Code(Role.FENCE if is_fixed else Role.CLOSE, None, child)
            else:
                copy = deepcopy(child)
                copy.tail = None
                for flow in copy.iterchildren(f"{self._space}sub") if not is_kept else ():
                    self._subflows[flow] = self._segment(flow)
                pair = name and (child.get("rid") or child.get("startRef") or child.get("id"))
                yield Code(Role.FENCE if is_fixed else _role(child), copy, pair)
            yield child.tail or ""

    def _target(self, holder: Element) -> Element:
        if (target := self._child(holder, "target")) is not None:
            return target
        source, segmented = self._child(holder, "source"), self._child(holder, "seg-source")
        target = holder.makeelement(f"{self._space}target")
        if source.get(XML_SPACE):
            target.set(XML_SPACE, source.get(XML_SPACE))
        _insert_after(source if segmented is None else segmented, target)
        return target

    def _marks_for(self, target: Element, holder: Element) -> dict[str, Element]:
        """The target's segments. If any are missing, it is laid out as the segmented source is."""
        layout, existing = deepcopy(self._child(holder, "seg-source")), self._marks(target)
        if self._marks(layout).keys() <= existing.keys():
            return existing
        for mid, mark in self._marks(layout).items():
            kept = existing.get(mid)
            mark.text, mark[:] = (None, []) if kept is None else (kept.text, list(kept))
        target.text, target[:] = layout.text, list(layout)
        return self._marks(target)

    def _record(self, holder: Element, target: Element, flags: str) -> None:
        """Sets the state and the target language, and adds a note with any flags."""
        note = holder.makeelement(f"{self._space}note")
        note.text = flags
        if name_of(holder) == "trans-unit":
            target.attrib.update(_STATE_1)
            stating, attribute = next(holder.iterancestors("{*}file"), holder), "target-language"
            if flags:
                note.set("from", "nmt")
                _insert_after(target, note)
        else:
            holder.attrib.update(_STATE_2)
            stating, attribute = self._tree.root, "trgLang"
            if flags:
                note.set("category", "nmt")
                self._notes(holder.getparent()).append(note)
        if self.direction and not stating.get(attribute):
            stating.set(attribute, target.get(XML_LANG) or self.direction.target.replace("_", "-"))

    def _notes(self, unit: Element) -> Element:
        if (notes := self._child(unit, "notes")) is None:
            notes = unit.makeelement(f"{self._space}notes")
            notes.tail = unit.text
            next(unit.iterchildren(f"{self._space or '{}'}*")).addprevious(notes)
        return notes


@dataclass
class _Opening:
    element: Element


def _role(code: Element) -> Role:
    name = name_of(code)
    if not name or code.get("mtype") == "x-sdl-deleted":
        return Role.MARK
    if name in _OPENING or name in _CLOSING:
        return Role.OPEN if name in _OPENING else Role.CLOSE
    if code.get("ctype", code.get("subType")) in _BREAKS:
        return Role.BREAK
    return Role.FENCE if name == "it" else Role.WORD


def _protected(pieces: list[Piece]) -> list[Piece]:
    """Turns the text between `<sm translate="no"/>` and its `<em/>` into codes."""
    spans = set[object]()
    for index, piece in enumerate(pieces):
        if isinstance(piece, str):
            pieces[index] = Code(Role.WORD, piece) if spans and piece else piece
        elif etree.iselement(piece.markup) and name_of(piece.markup) in ("sm", "em"):
            if piece.markup.get("translate") == "no":
                spans.add(piece.name)
            else:
                spans.discard(piece.name)
    return pieces


def _write(element: Element, pieces: list[Piece]) -> None:
    element.text, element[:] = None, []
    for piece in pieces:
        markup = piece if isinstance(piece, str) else piece.markup
        if isinstance(markup, str):
            append_text(element, markup)
        elif markup is None:
            element = element.getparent()
        elif isinstance(markup, _Opening):
            element.append(markup.element)
            element = markup.element
        else:
            element.append(markup)


def _insert_after(sibling: Element, element: Element) -> None:
    """On a line of its own if the sibling has one."""
    previous = sibling.getprevious()
    indent = sibling.getparent().text if previous is None else previous.tail
    element.tail, sibling.tail = sibling.tail, None
    sibling.addnext(element)
    sibling.tail = indent if indent and indent.isspace() else None


def _is_locked(element: Element) -> bool:
    """Trados, memoQ and Phrase each have an attribute `locked`, in a namespace of their own."""
    values = (value for name, value in element.items() if name.rpartition("}")[2] == "locked")
    return any(value in ("true", "yes", "1", "locked") for value in values)


def _text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _is_empty(element: Element) -> bool:
    """A code is content, and an empty mark is not."""
    inner = element.iterdescendants(etree.Element)
    return not _text(element) and all(name_of(child) in ("mrk", "g") for child in inner)
