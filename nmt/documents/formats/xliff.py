"""XLIFF 1.2 and 2.x. A target is added to each segment that is untranslated and not locked."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

from lxml import etree

from nmt.corpus.formats.markup import XML_LANG, plain_text
from nmt.documents.codes import Code, Piece, Role
from nmt.documents.document import Document
from nmt.documents.segments import Segment, Targets
from nmt.documents.trees import XML_SPACE, Element, Tree, append_text, name_of
from nmt.errors import UserError

# In these states, a target that is a copy of its source counts as untranslated.
_UNTRANSLATED = ("new", "needs-translation", "initial")
_FINISHED = ("final", "signed-off")
_STATE_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_STATE_2 = {"state": "translated", "subState": "nmt:machine-translation"}
_OPENING, _CLOSING = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_BREAKS = ("lb", "pb", "xlf:lb", "xlf:pb")


@dataclass
class _Pending:
    """A segment whose target is to be filled in."""

    segment: Segment
    source: Element
    holder: Element
    """The enclosing `<trans-unit>` (1.2) or `<segment>` (2.x), which holds the `<target>`."""


class Xliff(Document):
    def _extract(self) -> list[Segment]:
        self._tree = Tree(self.file)
        root = self._tree.root
        if name_of(root) != "xliff":
            raise UserError(
                f"{self.file.name} starts with <{name_of(root)}>, so it is not XLIFF. Export it "
                "again as XLIFF."
            )
        self._space = root.tag.removesuffix("xliff")
        for element in (root, *root.iterchildren(f"{self._space}file")):
            self._check_language("source", element.get("source-language", element.get("srcLang")))
            self._check_language("target", element.get("target-language", element.get("trgLang")))
        self._holders = [*root.iter(f"{self._space}trans-unit", f"{self._space}segment")]
        # Some tools export an untranslated file with a copy of the source in every target, and no
        # state. In a file that also has real translations, a copy is deliberate, as for "OK".
        self._has_only_copies = all(target in ("", source) for _, source, target in self._texts())
        self._subflows: dict[Element, Segment] = {}
        self._pending = [
            _Pending(self._segment(source), source, holder)
            for holder in self._holders
            for source in self._untranslated(holder)
            if not _is_empty(source)
        ]
        return [*(item.segment for item in self._pending), *self._subflows.values()]

    def merge(self, targets: Targets) -> bytes:
        if not self._pending:
            return self.file.data
        for element, segment in self._subflows.items():  # innermost first
            _write(element, targets[segment].pieces)
        holders: dict[Element, list[_Pending]] = {}
        for item in self._pending:
            holders.setdefault(item.holder, []).append(item)
        for holder, pending in holders.items():
            target = self._target(holder)
            marks = self._marks_for(target, holder) if name_of(pending[0].source) == "mrk" else {}
            for item in pending:
                _write(marks.get(item.source.get("mid"), target), targets[item.segment].pieces)
            flags = dict.fromkeys(flag for item in pending for flag in targets[item.segment].flags)
            self._record(holder, target, ", ".join(flags))
        return self._tree.encode()

    def finished(self) -> list[tuple[str, str]]:
        return [
            (source, target)
            for holder, source, target in self._texts()
            if target not in ("", source) and not self._is_by_machine(holder)
        ]

    def _texts(self) -> Iterator[tuple[Element, str, str]]:
        """Yield each `<trans-unit>` or `<segment>` with its source text and target text."""
        for holder in self._holders:
            source, target = self._child(holder, "source"), self._child(holder, "target")
            if source is not None:
                yield holder, plain_text(source), "" if target is None else plain_text(target)

    def _is_by_machine(self, holder: Element) -> bool:
        """Whether a unit still has the machine-translation state that `merge` sets."""
        marks = (self._child(holder, "target"), _STATE_1), (holder, _STATE_2)
        return any(state.items() <= dict(element.attrib).items() for element, state in marks)

    def _child(self, element: Element, name: str) -> Element:
        return next(element.iterchildren(self._space + name), None)

    def _marks(self, element: Element) -> dict[str, Element]:
        """The `<mrk mtype="seg">` elements, which are the segments of an XLIFF 1.2 unit, by id."""
        marks = () if element is None else element.iter(f"{self._space}mrk")
        return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}

    def _untranslated(self, holder: Element) -> Iterator[Element]:
        """Yield what a unit needs translated: its `<source>`, or some of its `<mrk>` segments."""
        source, target = self._child(holder, "source"), self._child(holder, "target")
        state = holder.get("state") or (None if target is None else target.get("state"))
        translate = (e.get("translate") for e in (holder, *holder.iterancestors()))
        if source is None or next(filter(None, translate), "yes") == "no" or _is_locked(holder):
            return
        if state in _FINISHED or holder.get("approved") == "yes":
            return

        def needs_translation(original: Element, translation: Element) -> bool:
            if translation is None or _is_empty(translation):
                return True
            is_new = state in _UNTRANSLATED or (state is None and self._has_only_copies)
            return is_new and plain_text(original) == plain_text(translation)

        sources, done = self._marks(self._child(holder, "seg-source")), self._marks(target)
        if not sources or not (done or needs_translation(source, target)):
            yield from [source] * needs_translation(source, target)
            return
        # Trados records a segment's lock in a separate `<sdl:seg>` element.
        locked = {seg.get("id") for seg in holder.iterfind("{*}seg-defs/{*}seg") if _is_locked(seg)}
        for mid, mark in sources.items():
            if mid not in locked and needs_translation(mark, done.get(mid)):
                yield mark

    def _segment(self, source: Element) -> Segment:
        return Segment(_protected(list(self._pieces(source))), f"line {source.sourceline}")

    def _pieces(self, parent: Element) -> Iterator[Piece]:
        """Yield the text and codes inside an element.

        A code's markup is a copied element, an `_Opening`, or None to close the innermost open one.
        """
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
        """The target's segments by id. If one is missing, `<seg-source>` supplies the layout."""
        layout, existing = deepcopy(self._child(holder, "seg-source")), self._marks(target)
        if self._marks(layout).keys() <= existing.keys():
            return existing
        for mid, mark in self._marks(layout).items():
            kept = existing.get(mid)
            mark.text, mark[:] = (None, []) if kept is None else (kept.text, list(kept))
        target.text, target[:] = layout.text, list(layout)
        return self._marks(target)

    def _record(self, holder: Element, target: Element, flags: str) -> None:
        """Set the unit's state and the target language, and add a note with any review flags."""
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
    """Turn the text between `<sm translate="no"/>` and its `<em/>` into codes."""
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
    """Insert an element after `sibling`, with the same indentation."""
    previous = sibling.getprevious()
    indent = sibling.getparent().text if previous is None else previous.tail
    element.tail, sibling.tail = sibling.tail, None
    sibling.addnext(element)
    sibling.tail = indent if indent and indent.isspace() else None


def _is_locked(element: Element) -> bool:
    """Whether the element is locked. Trados, memoQ and Phrase each use their own namespace."""
    values = (value for name, value in element.items() if name.rpartition("}")[2] == "locked")
    return any(value in ("true", "yes", "1", "locked") for value in values)


def _is_empty(element: Element) -> bool:
    """Whether an element has neither text nor codes, apart from empty `<mrk>` and `<g>`."""
    inner = element.iterdescendants(etree.Element)
    return not plain_text(element) and all(name_of(child) in ("mrk", "g") for child in inner)
