"""A lossless HTML tokeniser, and tracking of the elements that are open.

A tree-building parser normalises the markup and inserts missing elements. This module only splits
the text, as a browser's tokeniser does, so that everything untranslated is written back unchanged.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


INLINE = _names(
    """a abbr acronym b bdi bdo big cite code data del dfn em font i img input ins kbd mark math
    nobr q rb rp rt ruby s samp small span strike strong sub sup svg time tt u var wbr"""
)
BLOCKS = _names(
    """address area article aside audio base blockquote body button canvas caption center col
    colgroup datalist dd desc details dialog div dl dt embed fieldset figcaption figure footer form
    frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe label legend li link main map
    menu meta nav noscript object ol optgroup option p param picture pre script search section
    select source style summary table tbody td template text textarea tfoot th thead title tr track
    ul video xmp"""
)
VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
_CODE = _names("code kbd math pre rp rt samp script style textarea tt var xmp")
# Classes whose text is not translated. An icon font draws a word such as `home` as an icon.
_KEPT_CLASS = re.compile(r"(?<!\S)(notranslate|material-(icons|symbols)\S*)(?!\S)")
_RAW_TEXT = _names("iframe noembed noframes script style textarea title xmp")

# For each start tag: the open elements that it closes implicitly, and the ancestors at which the
# search for them stops.
_CELLS = ("td", "th")
_IMPLIED_ENDS = {
    "li": (("li",), ("ul", "ol", "menu")),
    **dict.fromkeys(("dt", "dd"), (("dt", "dd"), ("dl",))),
    **dict.fromkeys(_CELLS, (_CELLS, ("table",))),
    "tr": (("tr",), ("table",)),
    **dict.fromkeys(("tbody", "tfoot"), (("thead", "tbody"), ("table",))),
    **dict.fromkeys(("option", "optgroup"), (("option",), ("select",))),
    **dict.fromkeys(("rt", "rp", "rb"), (("rt", "rp"), ("ruby",))),
    "body": (("head",), ()),
}
_ENDING_PARAGRAPHS = _names(
    """address article aside blockquote dd details div dl dt fieldset figure footer form h1 h2 h3 h4
    h5 h6 header hr li main menu nav ol p pre section table ul"""
)

_ATTRIBUTE = r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+(?:"|\Z)|'[^']*+(?:'|\Z)|[^\s>]*+))?+"""
# Expressions, statements and comments of template languages such as Jinja, Liquid, Vue and ERB.
TEMPLATE_CODE = r"\{\{.{0,500}?\}\}\}?|\{%.{0,500}?%\}|\{\#\s[^\n]{0,500}?\#\}|<%.{0,500}?%>"
# An unclosed construct matches up to the end of the text, which keeps the search time linear.
_MARKUP = re.compile(
    rf"""<(?P<end>/?)(?P<name>[A-Za-z][^\s/>]*+)(?:[\s/]++|{_ATTRIBUTE})*+(?:>|\Z)
    |<!--(?:-?>|.*?(?:--!?>|\Z))
    |<!\[CDATA\[.*?(?:\]\]>|\Z)
    |<\?(?:php|=).*?(?:\?>|\Z)
    |<[!?/][^>]*+(?:>|\Z)
    |{TEMPLATE_CODE}""",
    re.DOTALL | re.VERBOSE | re.ASCII,
)
_ATTRIBUTES = re.compile(_ATTRIBUTE, re.ASCII)


@dataclass(frozen=True)
class Markup:
    """A tag or other markup. `name` is empty for a comment, a declaration or template code."""

    source: str
    name: str = ""
    is_end: bool = False

    @cached_property
    def attributes(self) -> dict[str, re.Match[str]]:
        """Each attribute's regex match by name, last first. Group 2 is the value as quoted."""
        found = _ATTRIBUTES.finditer(self.source, len(self.name) + 1)
        return {match[1].lower(): match for match in reversed([*found])}

    def get(self, attribute: str) -> str | None:
        found = self.attributes.get(attribute)
        return found and unquoted(found[2] or "")

    @property
    def is_empty(self) -> bool:
        """Whether the element has no content: it is void like `<br>`, or self-closing like `<x/>`.

        A slash at the end of an unquoted attribute value does not close the element.
        """
        is_value = any(found.end(2) == len(self.source) - 1 for found in self.attributes.values())
        return self.name in VOID or (self.source.endswith("/>") and not is_value)


def unquoted(value: str) -> str:
    return value[1:].removesuffix(value[0]) if value[:1] in ("'", '"') else value


def tokens(text: str) -> Iterator[str | Markup]:
    """Split a page into text and markup. Concatenating the tokens reproduces the page exactly."""
    position = 0
    while found := _MARKUP.search(text, position):
        markup = Markup(found[0], (found["name"] or "").lower(), bool(found["end"]))
        yield from (text[position : found.start()], markup)
        position = found.end()
        if markup.name in _RAW_TEXT and not (markup.is_end or markup.is_empty):
            closing = re.compile(rf"</{markup.name}[\s/>]|\Z", re.IGNORECASE).search(text, position)
            assert closing
            content, position = text[position : closing.start()], closing.start()
            yield content if markup.name == "title" else Markup(content)
    yield text[position:]


def _is_untranslatable(tag: Markup) -> bool:
    """Whether an element is conventionally left untranslated.

    That holds for the classes in `_KEPT_CLASS`, and for a link with both `lang` and `hreflang`,
    which names a language in that language, as in `Français`.
    """
    names_language = tag.name == "a" and tag.get("lang") and tag.get("hreflang")
    return bool(names_language or _KEPT_CLASS.search(tag.get("class") or ""))


class OpenElements:
    """The stack of open elements, which determines whether the current text is translated."""

    def __init__(self) -> None:
        self._stack: list[tuple[str, bool]] = []
        self._depths: dict[str, list[int]] = {}

    @property
    def translates(self) -> bool:
        return self._stack[-1][1] if self._stack else True

    def enter(self, tag: Markup) -> bool:
        """Update the stack with a tag. Return whether the tag's own attributes are translated."""
        if tag.is_end:
            self._close((tag.name,), ())
            return False
        if tag.name in _ENDING_PARAGRAPHS:
            self._close(("p",), ("button", *_CELLS))
        self._close(*_IMPLIED_ENDS.get(tag.name, ((), ())))
        stated = tag.get("translate")
        if stated is None and _is_untranslatable(tag):
            stated = "no"
        wanted = self.translates if stated is None else stated.lower() != "no"
        if not tag.is_empty:
            self._depths.setdefault(tag.name, []).append(len(self._stack))
            self._stack.append((tag.name, wanted and (tag.name not in _CODE or stated is not None)))
        return wanted

    def _close(self, names: tuple[str, ...], barriers: tuple[str, ...]) -> None:
        depth = self._innermost(names)
        while len(self._stack) > depth > self._innermost(barriers):
            self._depths[self._stack.pop()[0]].pop()

    def _innermost(self, names: tuple[str, ...]) -> int:
        return max((self._depths[name][-1] for name in names if self._depths.get(name)), default=-1)
