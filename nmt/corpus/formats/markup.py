"""Shared code of the XML readers: safe streaming, and the text of segments with inline codes."""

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

# Whether lxml's `huge_tree` option is safe. From version 2.11 on, libxml2 limits entity expansion
# even with that option.
_LONG_TEXTS = etree.LIBXML_VERSION >= (2, 11)
_MAX_DEPTH = 200

Element = Any


class SpanCode(NamedTuple):
    """An element that marks the start or end of a span, such as TMX's <bpt> and <ept>."""

    element: Element
    opens: bool
    name: str
    link: str | None
    """The id that pairs this code with its counterpart."""


def tag_of(element: Element) -> str:
    """An element's tag without its namespace."""
    return element.tag.rpartition("}")[2]


def children(element: Element, tag: str) -> list[Element]:
    return list(element.iterchildren(f"{{*}}{tag}"))


def plain_text(element: Element) -> str:
    """All the text inside an element, with each run of white space as one space."""
    return " ".join("".join(element.itertext()).split())


def format_of_xml(source: Source) -> str:
    root = tag_of(next(_parse(source, "start")))
    if root not in _ROOTS:
        raise UserError(
            f"{source} starts with <{root}>, so it is neither TMX, XLIFF nor WMT's XML. Convert "
            "it to one of those formats."
        )
    return _ROOTS[root]


def elements(source: Source, name: str, tags: Collection[str]) -> Iterator[Element]:
    """Stream the elements with these tags, after checking that the file's format is `name`.

    An element's ancestors can be read. To save memory, each element is cleared as soon as the next
    one is requested.
    """
    if (found := format_of_xml(source)) != name:
        raise ReadingError(
            f"{source} is {found}, not {name}.", "Correct its suffix, or set its `format`."
        )
    for element in _parse(source, "end", [f"{{*}}{tag}" for tag in tags]):
        yield element
        element.clear()
        for node in (element, *element.iterancestors()):
            while node.getparent() is not None and node.getprevious() is not None:
                del node.getparent()[0]


def inline_text(
    source: Source,
    element: Element,
    codes: Callable[[Element], tuple[str, str | None]],
    keep: bool,
    depth: int = 0,
) -> str:
    """The text of a segment, with its inline codes as tags if `keep`, or else without them.

    `codes` returns the opening and closing tag for a child element. The closing tag is None if the
    child's content is not part of the sentence.
    """
    if depth > _MAX_DEPTH:
        raise UserError(
            f"{source}, line {element.sourceline}: inline codes nest over {_MAX_DEPTH} deep. "
            "Remove that segment."
        )
    parts = [element.text or ""]
    for child in element:
        if not isinstance(child.tag, str):
            raise UserError(
                f"{source}, line {element.sourceline}: the entity {child.text} is not defined. "
                "Write the character in its place."
            )
        if tag_of(child) == "cp":  # XLIFF 2's way to write a control character
            parts.append(" ")
        else:
            opening, closing = codes(child)
            inner = "" if closing is None else inline_text(source, child, codes, keep, depth + 1)
            parts += [opening, inner, closing or ""] if keep else [inner or " " * _is_break(child)]
        parts.append(child.tail or "")
    return "".join(parts)


def _is_break(code: Element) -> bool:
    """Whether a code is a line break or a tab, which must become a space when codes are dropped."""
    kinds = (
        code.get(name, "").removeprefix("xlf:").removeprefix("x-")
        for name in ("ctype", "type", "subType")
    )
    return not {"lb", "pb", "br", "tab"}.isdisjoint(kinds) or bool(
        _BREAK.fullmatch(code.text or "")
    )


def code_name(*candidates: str | None) -> str:
    """A tag name such as `g1`, from the first non-empty candidate attribute."""
    name = next(filter(None, candidates), "")
    return "g" + "".join(c for c in name if c.isascii() and c.isalnum())


def paired_names(codes: Iterable[SpanCode]) -> dict[Element, str]:
    """Map each code of a segment to its tag name. A closing code gets the name of its opening code.

    The two may be at different depths of the tree. Codes with no matching `link` are paired by
    nesting.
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


def xml_error(name: str, error: etree.XMLSyntaxError) -> UserError:
    """Convert lxml's error about the file `name` to a message for the user."""
    where = f"{name}, line {error.lineno or 1}"
    cause = str(error.msg).partition(", line ")[0].strip()
    if re.search("text node|buffer size|too big", cause, re.IGNORECASE):
        return UserError(f"{where}: a text is too long ({cause}). Split it.")
    return UserError(f"{where}: not well-formed XML ({cause}). Correct it, or export it again.")


def _parse(source: Source, event: str, tags: list[str] | None = None) -> Iterator[Element]:
    with source.open() as stream:
        try:
            # libxml2 itself limits entity expansion, which guards against XML bombs.
            for _, element in etree.iterparse(
                stream,
                (event,),
                tag=tags,
                resolve_entities="internal",
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
                # the default limit of 10 MB is only 3.3 million Chinese characters
                huge_tree=_LONG_TEXTS,
            ):
                yield element
        except etree.XMLSyntaxError as error:
            raise xml_error(str(source), error) from None
