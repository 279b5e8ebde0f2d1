"""Streaming XML safely, and the text of a segment that has inline codes."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from lxml import etree

from nmt.corpus.opening import Source
from nmt.errors import ReadingError, UserError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_BREAK = re.compile(r"<br\s*/?>|\\[nt]|\\(par|line|tab) ?|[\n\t]", re.IGNORECASE)
_ROOTS = {
    "tmx": "tmx",
    "xliff": "xliff",
    "dataset": "wmt",
    **dict.fromkeys(("mteval", "srcset", "refset", "tstset"), "sgml"),
}

# From 2.11 on, libxml2 limits the expansion of entities even while it allows long texts.
_LONG_TEXTS = etree.LIBXML_VERSION >= (2, 11)
_MAX_DEPTH = 200

Element = Any


class Code(NamedTuple):
    """An empty element that opens or closes a span, such as TMX's <bpt> and <ept>."""

    element: Element
    opens: bool
    name: str
    link: str | None
    """The value of the attribute that its counterpart should share."""


def tag_of(element: Element) -> str:
    """Without its namespace."""
    return element.tag.rpartition("}")[2]


def children(element: Element, tag: str) -> list[Element]:
    return list(element.iterchildren(f"{{*}}{tag}"))


def format_of_xml(source: Source) -> str:
    root = tag_of(next(_parse(source, "start")))
    if root not in _ROOTS:
        raise UserError(
            f"{source} starts with <{root}>, so it is neither TMX, XLIFF nor WMT's XML."
        )
    return _ROOTS[root]


def elements(source: Source, name: str, tags: Collection[str]) -> Iterator[Element]:
    """Each whole element of a file in this format, with its ancestors. It is dropped afterwards."""
    if (found := format_of_xml(source)) != name:
        raise ReadingError(f"{source} is {found}, not {name}.", "Rename it, or set its `format`.")
    for element in _parse(source, "end", [f"{{*}}{tag}" for tag in tags]):
        yield element
        element.clear()
        for node in (element, *element.iterancestors()):
            while node.getparent() is not None and node.getprevious() is not None:
                del node.getparent()[0]


def inline_text(
    element: Element, codes: Callable[[Element], tuple[str, str | None]], keep: bool, depth: int = 0
) -> str:
    """`codes` gives the tags that open and close a child; None to close one that holds no text."""
    if depth > _MAX_DEPTH:
        raise UserError(f"line {element.sourceline}: inline codes nest over {_MAX_DEPTH} deep.")
    parts = [element.text or ""]
    for child in element:
        if not isinstance(child.tag, str):
            raise UserError(f"line {element.sourceline}: the entity {child.text} is not defined")
        if tag_of(child) == "cp":  # XLIFF 2's way to write a control character
            parts.append(" ")
        else:
            opening, closing = codes(child)
            inner = "" if closing is None else inline_text(child, codes, keep, depth + 1)
            parts += [opening, inner, closing or ""] if keep else [inner or " " * _is_break(child)]
        parts.append(child.tail or "")
    return "".join(parts)


def _is_break(code: Element) -> bool:
    """Whether it stands between two words, which must not be glued together without it."""
    kinds = (
        code.get(name, "").removeprefix("xlf:").removeprefix("x-")
        for name in ("ctype", "type", "subType")
    )
    return not {"lb", "pb", "br", "tab"}.isdisjoint(kinds) or bool(
        _BREAK.fullmatch(code.text or "")
    )


def code_name(*candidates: str | None) -> str:
    """A tag's name, from the first of a code's attributes that it has."""
    name = next(filter(None, candidates), "")
    return "g" + "".join(c for c in name if c.isascii() and c.isalnum())


def paired_names(codes: Iterable[Code]) -> dict[Element, str]:
    """The tag's name for each of a segment's codes. A closing code gets that of its opening one.

    The two may lie at different depths. Codes that share no link are paired by their nesting.
    """
    names: dict[Element, str] = {}
    by_link: dict[str | None, list[Element]] = {}
    unpaired: dict[Element, bool] = {}  # whether each opens
    for element, opens, name, link in codes:
        names[element], unpaired[element] = name, opens
        starts = by_link.setdefault(link, [])
        if opens:
            starts.append(element)
        elif starts:
            names[element] = names[starts[-1]]
            del unpaired[element], unpaired[starts.pop()]
    open_now = []
    for element, opens in unpaired.items():
        if opens:
            open_now.append(element)
        elif open_now:
            names[element] = names[open_now.pop()]
    return names


def _parse(source: Source, event: str, tags: list[str] | None = None) -> Iterator[Element]:
    with source.open() as stream:
        try:
            # libxml2 itself limits how far the file's own entities expand.
            for _, element in etree.iterparse(
                stream,
                (event,),
                tag=tags,
                resolve_entities="internal",
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
                huge_tree=_LONG_TEXTS,  # the usual 10 MB hold only 3.3 million Chinese signs
            ):
                yield element
        except etree.XMLSyntaxError as error:
            cause = str(error.msg).partition(", line ")[0].strip()
            if re.search("text node|buffer size|too big", cause, re.IGNORECASE):
                raise UserError(
                    f"{source}, line {error.lineno or 1}: a text is too long ({cause}). Split it."
                ) from None
            raise UserError(
                f"{source}, line {error.lineno or 1}: not well-formed XML ({cause}). "
                "Mend it, or export it again."
            ) from None
