"""Translation Memory eXchange, 1.1 to 1.4."""

from collections.abc import Iterator
from functools import partial

from nmt.corpus.formats.confirmation import doubt_about_tmx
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


def read(source: Source, request: Request) -> Iterator[Unit]:
    selector = LanguageSelector(str(source), request)
    keeps_all = request.how.keep_unconfirmed or request.is_output
    text_of = partial(_text, source, request.keep_codes)
    for unit in elements(source, "tmx", ["tu"]):
        texts = [
            (variant.get(XML_LANG) or variant.get("lang"), text_of(segment))
            for variant in children(unit, "tuv")
            for segment in children(variant, "seg")
        ]
        found = selector.unit(texts)
        if not keeps_all and (doubt := doubt_about_tmx(unit)) and any(found.targets):
            found = Unit(found.source, ("",), withheld=doubt)
        yield found
    selector.check_found()


def _text(source: Source, keep_codes: bool, segment: Element) -> str:
    ends = segment.iter("{*}bpt", "{*}ept") if keep_codes else ()
    names = paired_names(SpanCode(e, tag_of(e) == "bpt", _name(e), e.get("i")) for e in ends)
    return inline_text(source, segment, partial(_tags, names), keep_codes)


def _name(code: Element) -> str:
    """A code's tag name, from `x`, which matches codes across languages, or else from `i`."""
    return code_name(code.get("x"), code.get("i"))


def _tags(names: dict[Element, str], code: Element) -> tuple[str, str | None]:
    kind, name = tag_of(code), names.get(code) or _name(code)
    if kind == "ept":
        return f"</{name}>", None
    if kind == "bpt":
        return f"<{name}>", None
    if kind in ("ph", "it", "ut"):
        return f"<{name}/>", None
    return f"<{name}>", f"</{name}>"  # <hi>
