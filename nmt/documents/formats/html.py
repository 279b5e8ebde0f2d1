"""HTML pages and fragments. Text and human-readable attributes such as `alt` are translated."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from nmt.direction import Direction
from nmt.documents.codes import Code, Piece, Role, has_role, pairs_in
from nmt.documents.document import Document
from nmt.documents.formats.html_syntax import (
    BLOCKS,
    INLINE,
    TEMPLATE_CODE,
    Markup,
    OpenElements,
    tokens,
    unquoted,
)
from nmt.documents.scripts import is_right_to_left, space_between
from nmt.documents.segments import Segment, Targets, split_at_breaks
from nmt.documents.tags import has_letters
from nmt.documents.templates import Slot, Template, fill, literal, segments_in, written
from nmt.languages import base_language

_TRANSLATED_ATTRIBUTES = (
    *("alt", "title", "placeholder", "label", "abbr", "summary"),
    *("aria-label", "aria-description", "aria-placeholder", "aria-roledescription"),
)
_TRANSLATED_META = re.compile(
    r"((og|twitter):)?(title|description|keywords|image:alt)", re.IGNORECASE
)
_EXPRESSION = re.compile(rf"({TEMPLATE_CODE}|<\?.{{0,500}}?\?>)", re.DOTALL)
_SPACES = re.compile(r"[ \t\n\r\f]+")
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
# Encoding names that browsers interpret differently from Python, and what browsers use.
_BROWSER_ENCODINGS = {
    **dict.fromkeys(("iso-8859-1", "latin1", "us-ascii", "ascii"), "cp1252"),
    **dict.fromkeys(("utf-16", "unicode"), "utf-8"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("shift_jis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("euc-kr", "ks_c_5601-1987"), "cp949"),
    "windows-874": "cp874",
}
_END = Markup("", "hr")  # a sentinel block tag, which ends the last paragraph


class Html(Document):
    def _extract(self) -> list[Segment]:
        start = [
            t for t in tokens(self.file.data[:65536].decode("latin-1")) if isinstance(t, Markup)
        ]
        self._text = self.file.decode(declared := _declared_encoding(start))
        # Browsers guess the encoding of a page that declares none, so an ASCII page stays ASCII.
        if not declared and self.file.data.isascii() and any(tag.name == "html" for tag in start):
            self._text = replace(self._text, encoding="ascii")
        self._template = template_of(self._text.content, OpenElements(), 1)
        return list(segments_in(self._template))

    def merge(self, targets: Targets) -> bytes:
        if not targets.any_changed:
            return self.file.data
        page = fill(self._template, targets)
        if self.direction:
            page = "".join(_with_languages(page, self.direction))
        return self._text.encode_markup(page)


def _with_languages(page: str, direction: Direction) -> Iterator[str]:
    """Yield the page's tokens with `lang` and `dir` set for the target language.

    They are updated on `<html>`, and on each translated element that declares the source language.
    Screen readers and text layout depend on them.
    """
    elements, source = OpenElements(), base_language(direction.source)
    for token in tokens(page):
        if isinstance(token, str):
            yield token
            continue
        is_translated = token.name and elements.enter(token) and elements.translates
        stated = token.get("lang") or token.get("xml:lang")
        is_root = token.name == "html" and not token.is_end
        is_outdated = is_root or (is_translated and stated and base_language(stated) == source)
        yield _in_language(token, direction.target) if is_outdated else token.source


def _in_language(tag: Markup, language: str) -> str:
    code = html.escape(language.replace("_", "-"))
    values = {"lang": code, "xml:lang": code, "dir": "rtl" if is_right_to_left(language) else "ltr"}
    source = tag.source
    for name, found in tag.attributes.items():  # from the last to the first
        if name in values and found[2] and not _EXPRESSION.search(found[2]):
            source = f'{source[: found.start(2)]}"{values[name]}"{source[found.end(2) :]}'
    if tag.name == "html" and values["dir"] == "rtl" and "dir" not in tag.attributes:
        source = f'{source[:-1]} dir="rtl">'
    return source


def template_of(text: str, elements: OpenElements, line: int) -> Template:
    """Split HTML into a template with a slot for each paragraph and translatable attribute.

    `elements` holds the elements that are open where `text` starts, and `line` is the number of its
    first line in the file.
    """
    template: Template = []
    pieces: list[Piece] = []
    sources: list[str] = []
    first_line = 0
    for token in (*tokens(text), _END):
        source = token if isinstance(token, str) else token.source
        if isinstance(token, Markup) and token.name in BLOCKS:
            template += _paragraph(pieces, "".join(sources), f"line {first_line or line}")
            template += code_for(token, elements, f"line {line}").markup if source else []
            pieces, sources, first_line = [], [], 0
        elif source:
            sources.append(source)
            if isinstance(token, Markup):
                pieces.append(code_for(token, elements, f"line {line}"))
            elif elements.translates:
                pieces.append(token)
                if token.strip() and not first_line:
                    first_line = line + token.count("\n", 0, len(token) - len(token.lstrip()))
            else:
                pieces.append(literal(Role.WORD, token))
        line += source.count("\n")
    return template


def code_for(tag: Markup, elements: OpenElements, place: str) -> Code:
    """Return the inline code for a tag, and update `elements` with that tag."""
    if not tag.name:
        is_value = tag.source.startswith(("{{", "<?=", "<%="))
        is_comment = tag.source.startswith("<!--") and not tag.source.startswith("<!--[")
        return literal(
            Role.WORD if is_value else Role.MARK if is_comment else Role.FENCE, tag.source
        )
    markup = _with_attributes(tag, place) if elements.enter(tag) else [tag.source]
    if tag.name == "br":
        return Code(Role.BREAK, markup)
    if tag.is_end or not tag.is_empty:
        return Code(Role.CLOSE if tag.is_end else Role.OPEN, markup, tag.name)
    return Code(Role.MARK if tag.name == "wbr" else Role.WORD, markup)


def _with_attributes(tag: Markup, place: str) -> Template:
    """The template of one tag, with a slot for each attribute to translate."""
    names = [*_TRANSLATED_ATTRIBUTES]
    if tag.name == "meta" and _TRANSLATED_META.fullmatch(
        tag.get("name") or tag.get("property") or ""
    ):
        names.append("content")
    if tag.name == "input" and tag.get("type") in ("button", "reset"):
        names.append("value")
    if tag.name == "input" and tag.get("type") == "submit" and tag.get("name") is None:
        names.append("value")  # a named button's value is sent to the server
    if tag.name in ("link", "style"):  # their `title` identifies a style sheet
        names.remove("title")
    template: Template = []
    position = 0
    for name, found in reversed(tag.attributes.items()):
        if name in names and found[2] and found[2][0] != "{":
            quote = "'" if found[2][0] == "'" else '"'
            segment = Segment(list(_attribute_pieces(unquoted(found[2]))), place)
            slot = Slot(found[2], [segment], partial(_quoted, quote))
            template += tag.source[position : found.start(2)], slot
            position = found.end(2)
    return [*template, tag.source[position:]]


def _attribute_pieces(value: str) -> Iterator[Piece]:
    for index, part in enumerate(_EXPRESSION.split(value)):
        if index % 2:
            yield literal(Role.FENCE if part[1] in "%#" else Role.WORD, part)
        else:
            yield html.unescape(_collapsed(part))


def _quoted(quote: str, pieces: list[Piece]) -> str:
    entity = html.escape(quote)
    return quote + written(pieces, lambda text: _escape(text).replace(quote, entity)) + quote


def _escape(text: str) -> str:
    """Escape text for HTML, including `{{`, `{%` and `{#`, which template engines would parse."""
    return re.sub(r"\{(?=[{%#])", "&#123;", html.escape(text, quote=False))


def _collapsed(text: str) -> str:
    """Collapse each run of white space to one space. Line breaks in Chinese or Japanese vanish."""

    def space(found: re.Match[str]) -> str:
        start, end = found.span()
        return (
            space_between(text[start - 1 : start], text[end : end + 1]) if "\n" in found[0] else " "
        )

    return _SPACES.sub(space, text)


def _paragraph(pieces: list[Piece], source: str, place: str) -> Template:
    if not pieces or not source.strip():
        return [source]
    segments = [s for item in _split_menu(_decoded(pieces)) for s in split_at_breaks(item, place)]
    return [Slot(source, segments, partial(written, escape=_escape))]


def _decoded(pieces: list[Piece]) -> list[Piece]:
    """Unescape entities and collapse white space.

    White space before the first word and after the last becomes codes, so that indentation is kept.
    """
    texts = [
        index for index, piece in enumerate(pieces) if isinstance(piece, str) and piece.strip()
    ]
    words = [i for i, piece in enumerate(pieces) if has_role(piece, Role.WORD)] + texts
    first, last = min(words, default=len(pieces)), max(words, default=-1)
    decoded: list[Piece] = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, Code):
            decoded.append(piece)
            continue
        start = len(piece) - len(piece.lstrip()) if index <= first else 0
        end = max(start, len(piece.rstrip()) if index >= last else len(piece))
        decoded += (literal(Role.MARK, space) for space in [piece[:start]] if space)
        decoded.append(html.unescape(_collapsed(piece[start:end])))
        decoded += (literal(Role.MARK, space) for space in [piece[end:]] if space)
    return decoded


def _split_menu(pieces: list[Piece]) -> list[list[Piece]]:
    """Split a navigation menu into its items and their separators, to translate each on its own.

    A menu is a paragraph with no words outside its links or custom elements. Any other paragraph is
    returned whole.
    """
    pairs, items, start, index = pairs_in(pieces), list[list[Piece]](), 0, 0
    while index < len(pieces):
        piece = pieces[index]
        if isinstance(piece, str) and has_letters(piece):
            return [pieces]
        if isinstance(piece, Code) and index in pairs:
            if piece.name != "a" and piece.name in INLINE:
                return [pieces]
            items += pieces[start:index], pieces[index : pairs[index] + 1]
            index = pairs[index]
            start = index + 1
        index += 1
    return [*items, pieces[start:]]


def _declared_encoding(markup: list[Markup]) -> str | None:
    for tag in markup:
        is_type = (tag.get("http-equiv") or "").lower() == "content-type"
        declares = tag.name == "meta" and (is_type or tag.get("charset"))
        if (declares or tag.source.startswith("<?xml")) and (found := _CHARSET.search(tag.source)):
            return _BROWSER_ENCODINGS.get(found[1].lower(), found[1])
    return None
