"""XLIFF 1.2 and 2.x. Each segment is a pair."""

from collections.abc import Iterator

from nmt.corpus.formats.labels import Sides
from nmt.corpus.formats.markup import (
    XML_LANG,
    Element,
    children,
    code_name,
    elements,
    inline_text,
    tag_of,
)
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source

_UNTRANSLATED = ("new", "needs-translation", "initial")  # tools may fill these with a copy


def read(source: Source, request: Request) -> Iterator[Unit]:
    sides = Sides(str(source), request)

    def text(element: Element | None) -> str:
        return "" if element is None else inline_text(element, _codes, request.keep_codes)

    for unit in elements(source, "xliff", ["trans-unit", "unit"]):
        if _inherited(unit, "translate") == "no":
            request.report.skipped["not_to_be_translated"] += 1
            continue
        source_language = _inherited(unit, "source-language", "srcLang")
        target_language = _inherited(unit, "target-language", "trgLang")
        for original, translation, state in _segments(unit):
            before, after = text(original), text(translation)
            if state in _UNTRANSLATED and before == after:
                after = ""
            stated = None if translation is None else translation.get(XML_LANG)
            yield sides.unit([(source_language, before), (stated or target_language, after)])
    sides.check_found()


def _segments(unit: Element) -> Iterator[tuple[Element | None, Element | None, str | None]]:
    """Each source, its target and that one's state."""
    if tag_of(unit) == "unit":
        for segment in children(unit, "segment"):
            yield _child(segment, "source"), _child(segment, "target"), segment.get("state")
        return
    target = _child(unit, "target")
    state = None if target is None else target.get("state")
    sources, targets = _marked(_child(unit, "seg-source")), _marked(target)
    if sources and (targets or target is None):
        yield from ((marked, targets.get(number), state) for number, marked in sources.items())
    else:
        yield _child(unit, "source"), target, state


def _marked(element: Element | None) -> dict[object, Element]:
    marks = [] if element is None else element.iter("{*}mrk")
    segments = (mark for mark in marks if mark.get("mtype") == "seg")
    return {mark.get("mid", position): mark for position, mark in enumerate(segments)}


def _child(element: Element, tag: str) -> Element | None:
    return next(iter(children(element, tag)), None)


def _inherited(element: Element, *names: str) -> str | None:
    values = (node.get(name) for node in (element, *element.iterancestors()) for name in names)
    return next(filter(None, values), None)


def _codes(code: Element) -> tuple[str, str | None]:
    kind = tag_of(code)
    name = code_name(code.get("rid"), code.get("startRef"), code.get("id"))
    if kind in ("g", "pc"):
        return f"<{name}>", f"</{name}>"
    if kind in ("bpt", "bx", "sc"):
        return f"<{name}>", None
    if kind in ("ept", "ex", "ec"):
        return f"</{name}>", None
    if kind in ("x", "ph", "it"):
        return f"<{name}/>", None
    return "", (None if code.get("mtype") == "x-sdl-deleted" else "")  # an annotation
