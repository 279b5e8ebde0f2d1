"""Translation Memory eXchange, 1.1 to 1.4."""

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


def read(source: Source, request: Request) -> Iterator[Unit]:
    sides = Sides(str(source), request)
    for unit in elements(source, "tmx", ["tu"]):
        texts = [
            (
                variant.get(XML_LANG) or variant.get("lang"),
                inline_text(segment, _codes, request.keep_codes),
            )
            for variant in children(unit, "tuv")
            for segment in children(variant, "seg")
        ]
        yield sides.unit(texts)
    sides.check_found()


def _codes(code: Element) -> tuple[str, str | None]:
    """`x` matches codes between languages; `i` pairs them within one."""
    kind, name = tag_of(code), code_name(code.get("x"), code.get("i"))
    if kind == "ept":
        starts = (
            s for s in code.itersiblings("{*}bpt", preceding=True) if s.get("i") == code.get("i")
        )
        return f"</{code_name(next(starts, code).get('x'), code.get('i'))}>", None
    if kind == "bpt":
        return f"<{name}>", None
    if kind in ("ph", "it", "ut"):
        return f"<{name}/>", None
    return f"<{name}>", f"</{name}>"  # <hi>
