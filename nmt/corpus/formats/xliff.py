"""XLIFF 1.2 and 2.x. Each segment is a pair."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from nmt.corpus.formats.confirmation import doubt_about, trados_segments
from nmt.corpus.formats.keys import KEYS, has_keys
from nmt.corpus.formats.labels import LanguageSelector
from nmt.corpus.formats.markup import (
    XML_LANG,
    Element,
    SpanCode,
    children,
    code_name,
    elements,
    inline_text,
    paired_names,
    tag_of,
)
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source

_OPENING, _CLOSING = ("bpt", "bx", "sc"), ("ept", "ex", "ec")
_SAMPLE = 200  # segments examined to detect sources that are keys, such as `cart.empty`


class _Segment(NamedTuple):
    languages: tuple[str | None, str | None]
    original: str
    translation: str
    name: str
    """The key that identifies this segment in a file with another target language."""
    doubt: str | None


def read(source: Source, request: Request) -> Iterator[Unit]:
    selector, segments = LanguageSelector(str(source), request), _segments(source, request)
    start = list(islice(segments, _SAMPLE))
    is_keyed = has_keys(source, [(s.original, s.translation) for s in start], request)
    keeps_all = request.how.keep_unconfirmed or request.is_output
    for languages, original, translation, name, doubt in chain(start, segments):
        # tools prefill an untranslated target with its source
        if doubt and translation.strip() in ("", original.strip()):
            translation, doubt = (translation if request.is_output else ""), None
        withheld = None if keeps_all else doubt
        texts = [
            (KEYS if is_keyed else languages[0], original),
            (languages[1], "" if withheld else translation),
        ]
        yield selector.unit(texts)._replace(key=(name,), withheld=withheld)
    selector.check_found()


def _segments(source: Source, request: Request) -> Iterator[_Segment]:
    text_of = partial(_text, source, request.keep_codes)
    for unit in elements(source, "xliff", ["trans-unit", "unit"]):
        if _inherited(unit, "translate") == "no":
            request.report.skipped["not_to_be_translated"] += 1
            continue
        source_language = _inherited(unit, "source-language", "srcLang")
        target_language = _inherited(unit, "target-language", "trgLang")
        # A numeric id, or one that a tool generated while segmenting, is not stable across files.
        own_id = unit.get("id", "")
        is_local = own_id.isdecimal() or _child(unit, "seg-source") is not None
        name = unit.get("resname") or unit.get("name") or ("" if is_local else own_id)
        for original, translation, doubt in _parts(unit):
            stated = None if translation is None else translation.get(XML_LANG)
            before, after = map(text_of, (original, translation))
            languages = source_language, stated or target_language
            yield _Segment(languages, before, after, name or before, doubt)


def _parts(unit: Element) -> Iterator[tuple[Element | None, Element | None, str | None]]:
    """Yield the source, the target and any reason for distrust, for each segment of a unit."""
    if tag_of(unit) == "unit":
        for segment in children(unit, "segment"):
            doubt = doubt_about(unit, segment, None)
            yield _child(segment, "source"), _child(segment, "target"), doubt
        return
    target, trados = _child(unit, "target"), trados_segments(unit)
    sources, targets = _marked(_child(unit, "seg-source")), _marked(target)
    if sources and (targets or target is None):
        for number, marked in sources.items():
            yield marked, targets.get(number), doubt_about(unit, target, trados.get(number))
    else:
        doubts = (doubt_about(unit, target, segment) for segment in trados.values() or [None])
        yield _child(unit, "source"), target, next(filter(None, doubts), None)


def _marked(element: Element | None) -> dict[object, Element]:
    marks = [] if element is None else element.iter("{*}mrk")
    segments = (mark for mark in marks if mark.get("mtype") == "seg")
    return {mark.get("mid", position): mark for position, mark in enumerate(segments)}


def _child(element: Element, tag: str) -> Element | None:
    return next(iter(children(element, tag)), None)


def _inherited(element: Element, *names: str) -> str | None:
    values = (node.get(name) for node in (element, *element.iterancestors()) for name in names)
    return next(filter(None, values), None)


def _text(source: Source, keep_codes: bool, element: Element | None) -> str:
    if element is None:
        return ""
    ends = element.iter(*(f"{{*}}{tag}" for tag in _OPENING + _CLOSING)) if keep_codes else ()
    names = paired_names(
        SpanCode(end, tag_of(end) in _OPENING, code_name(_link(end)), _link(end)) for end in ends
    )
    return inline_text(source, element, partial(_tags, names), keep_codes)


def _link(code: Element) -> str | None:
    return code.get("rid") or code.get("startRef") or code.get("id")


def _tags(names: dict[Element, str], code: Element) -> tuple[str, str | None]:
    kind, name = tag_of(code), names.get(code) or code_name(_link(code))
    if kind in ("g", "pc"):
        return f"<{name}>", f"</{name}>"
    if kind in _OPENING:
        return f"<{name}>", None
    if kind in _CLOSING:
        return f"</{name}>", None
    if kind in ("x", "ph", "it"):
        return f"<{name}/>", None
    return "", (None if code.get("mtype") == "x-sdl-deleted" else "")  # an annotation
