"""Converting the inline content of a Markdown paragraph, heading or cell to segments, and back."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token

from nmt.documents.codes import Code, Piece, Role, has_role, joined
from nmt.documents.formats.html import code_for
from nmt.documents.formats.html_syntax import BLOCKS, Markup, OpenElements, tokens
from nmt.documents.scripts import space_between
from nmt.documents.segments import Segment, split_at_breaks
from nmt.documents.templates import Slot, Template, literal, written

_EMPHASIS = {"*em": "em", "*strong": "strong", "*s": "s"}  # maps a code's name to its HTML element
_URL = re.compile(r"""(\b(?:https?://|www\.)[^\s<>]*[^\s<>.,:;!?'")\]*_~])""")
# Syntax that is kept out of the segment: a task checkbox or alert type before the text, and a
# heading id or other attributes after it.
_PREFIX = re.compile(r"(?:\[[ xX]\][ \t]|\[![A-Za-z]+\][+-]?|:[ \t])\s*|")
_SUFFIX = re.compile(r"(?:\[\[[\w.-]+\]\]|\{[#.:][^{}]*\}|\{/\*[^{}]*\*/\})\Z|\Z")
_TITLE = re.compile(r"""\s("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\s*+\)?\Z""")
_SPECIAL = re.compile(r"[\\`*\[\]<{}$~|]|&(?=#?\w+;|\Z)|(?<![^\W_])_|_(?![^\W_])|#(?=#*\s*\Z)")
_STARTS_BLOCK = re.compile(
    r"\A(\s*(?:\d+(?=[.)](?:\s|\Z)))?)([-+#>=:]|(?<=\d)[.)]|[!?](?=[!?]{2}))"
)


class Inline:
    def __init__(self, parser: MarkdownIt, references: dict[str, Any], place: str) -> None:
        self._parser, self._environment, self._place = parser, references, place

    def template(self, content: str) -> Template:
        prefix, suffix = _PREFIX.match(content), _SUFFIX.search(content)
        assert prefix and suffix
        start, end = prefix.end(), max(prefix.end(), suffix.start())
        text = content[start:end].rstrip()
        segments = split_at_breaks(self._pieces(text), self._place)
        return [prefix[0], Slot(text, segments, self._written), content[start + len(text) :]]

    def _tokens(self, text: str) -> list[Token]:
        found: list[Token] = []
        return self._parser.inline.parse(text, self._parser, self._environment, found)

    def _pieces(self, text: str) -> list[Piece]:
        pieces: list[Piece] = []
        elements, found = OpenElements(), self._tokens(text)
        links = []
        for index, token in enumerate(found):
            kind, source = token.type, token.meta.get("source", token.content)
            if kind in ("text", "text_special") and not elements.translates:
                pieces.append(literal(Role.WORD, token.markup if token.info else token.content))
            elif kind in ("text", "text_special"):
                pieces.append(token.content)
            elif kind == "softbreak":
                neighbours = found[index - 1], found[min(index + 1, len(found) - 1)]
                pieces.append(space_between(*(t.content for t in neighbours)))
            elif kind == "hardbreak":
                pieces.append(literal(Role.BREAK, "\\\n" if "\\\n" in text else "  \n"))
            elif kind == "link_open":
                links.append(len(pieces))
                pieces.append(literal(Role.OPEN, "[", "link"))
            elif kind == "link_close" and token.markup == "autolink":
                pieces[links.pop() :] = [literal(Role.WORD, source)]
            elif kind == "link_close":
                links.pop()
                pieces.append(Code(Role.CLOSE, self._link_end(token), "link"))
            elif kind == "image":
                label = token.meta["label"]
                alt = Slot(label, [Segment(self._pieces(label), self._place)], self._written)
                markup = ["![", alt, *self._link_end(token)] if elements.translates else [source]
                pieces.append(Code(Role.WORD, markup))
            elif token.nesting:
                role = Role.OPEN if token.nesting > 0 else Role.CLOSE
                pieces.append(literal(role, token.markup, f"*{token.tag}"))
            elif kind in ("html_inline", "component"):
                pieces += self._tag(source, elements)
            else:
                pieces.append(literal(Role.FENCE if kind == "statement" else Role.WORD, source))
        return list(_with_urls(joined(pieces)))

    def _tag(self, source: str, elements: OpenElements) -> list[Code]:
        """The codes for an HTML tag in a line. A block tag such as `<td>` also ends the segment."""
        tag = next(token for token in tokens(source) if isinstance(token, Markup))
        tag = replace(tag, source=source)
        code = code_for(tag, elements, self._place)
        if tag.name in BLOCKS:
            return [Code(Role.FENCE, code.markup), literal(Role.BREAK, "")]
        return [code]

    def _link_end(self, token: Token) -> Template:
        """The template for the end of a link, from its `]` on.

        In a shortcut link, `[text]`, the text is also the reference label. The translation
        therefore becomes `[translation][text]`.
        """
        rest, label = token.meta["rest"], token.meta["label"]
        if rest in ("", "[]"):
            return [f"][{label}]"]
        return ["]", *with_title(rest, self._place)] if rest[0] == "(" else [f"]{rest}"]

    def _written(self, pieces: list[Piece]) -> str:
        """Write translated pieces as Markdown.

        HTML tags replace the emphasis markers if those would not parse as emphasis, as in `*"a"*b`.
        """
        pieces = _with_safe_breaks(joined(pieces))
        text = _escaped(pieces)
        wanted = [(p.name, p.role) for p in pieces if isinstance(p, Code) and p.name in _EMPHASIS]
        if not wanted:
            return text
        found = (token for token in self._tokens(text) if token.tag in _EMPHASIS.values())
        if wanted == [(f"*{t.tag}", Role.OPEN if t.nesting > 0 else Role.CLOSE) for t in found]:
            return text
        return _escaped([_as_html(piece) for piece in pieces])


def with_title(target: str, place: str) -> Template:
    """The template of a link's destination, with a slot for its title if it has one."""
    if not (found := _TITLE.search(target)) or not target[: found.start()].strip("( "):
        return [target]
    segment = Segment([" ".join(unescapeAll(found[1][1:-1]).split())], place)
    slot = Slot(found[1], [segment], partial(_title, found[1][0]))
    return [target[: found.start(1)], slot, target[found.end(1) :]]


def _title(quote: str, pieces: list[Piece]) -> str:
    return quote + re.sub(rf"[\\&{quote}]", r"\\\g<0>", written(pieces)) + quote


def _with_urls(pieces: list[Piece]) -> Iterator[Piece]:
    """Turn bare URLs into codes. Most sites render them as links, which escaping would break."""
    for piece in pieces:
        if isinstance(piece, Code):
            yield piece
            continue
        for index, part in enumerate(_URL.split(piece)):
            is_plain = index % 2 and not re.search(r"[*`\[\]\\{$]|&#?\w+;|~~", part)
            yield literal(Role.WORD, part) if is_plain else part


def _with_safe_breaks(pieces: list[Piece]) -> list[Piece]:
    """Use `<br>` for a line break that would leave an empty line, since that ends a paragraph."""
    shown = [i for i, piece in enumerate(pieces) if isinstance(piece, Code) or piece.strip()]
    fills_line = [False, *(not has_role(pieces[i], Role.BREAK) for i in shown), False]
    result = pieces.copy()
    for index, before, after in zip(shown, fills_line, fills_line[2:], strict=False):
        piece = pieces[index]
        if isinstance(piece, Code) and piece.markup in ("\\\n", "  \n") and not (before and after):
            result[index] = replace(piece, markup="<br>")
    return result


def _as_html(piece: Piece) -> Piece:
    if isinstance(piece, Code) and piece.name in _EMPHASIS:
        return replace(
            piece, markup=f"<{'/' * (piece.role is Role.CLOSE)}{_EMPHASIS[str(piece.name)]}>"
        )
    return piece


def _escaped(pieces: list[Piece]) -> str:
    """Join pieces and escape their text. Neighbours that would form new markup are kept apart."""
    parts: list[str] = []
    for index, piece in enumerate(pieces):
        last = parts[-1] if parts else "\n"
        if isinstance(piece, str):
            text = _SPECIAL.sub(r"\\\g<0>", piece)
            if last.endswith("\n"):
                text = _STARTS_BLOCK.sub(r"\1\\\2", text.lstrip(" "))
            elif last.endswith("]") and text[0] in "(:":
                text = f"\\{text}"
            elif _URL.fullmatch(last) and _URL.findall(last + text)[0] != last:
                text = f" {text}"
        else:
            text = piece.markup
            if last.endswith("\n") and index + 1 < len(pieces) and re.match(r"<[!?]|```", text):
                text = f"&#32;{text}"  # at the start of a line, it would begin a block
            elif last.endswith("!") and text.startswith("["):
                parts[-1] = last[:-1] + "\\!"
            elif last[-1:] + text[:1] in ("``", "][", "$$") and not has_role(piece, Role.CLOSE):
                text = f" {text}"
        parts += filter(None, [text])
    return "".join(parts)
