"""Finding inline codes: the parts of a line that a translation must copy unchanged.

They are markup, format specifiers, variables, entities, addresses and paths.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import regex

from nmt.text.vocabulary import PLACEHOLDERS

SYMBOLS = "".join(chr(0x10FF01 + n) for n in range(len(PLACEHOLDERS)))
"""The private-use characters that replace a sentence's codes in masked text, one for each code."""

_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]+)"""
_ATTRIBUTE = rf"\s+[a-zA-Z_][\w:.-]*+(?:\s*=\s*{_VALUE})?"
_TAG = rf"</?[A-Za-z\d_][\w:.-]{{0,40}}(?:{_ATTRIBUTE}){{0,40}}+\s*/?>|<!--.{{0,500}}?-->"
# A specifier cannot follow a digit or use printf's space flag, so "50%ige" and "5% of" stay text.
# `\G` allows one straight after the previous code, as in "%1%2". "%E9" is URL encoding.
_PERCENT = r"(?:\G|(?<![\d%]))%(?![A-F][\dA-F])"
_FLAGS = r"[-+#0,']{0,3}(?:\d{0,3}|\*)(?:\.[\d*]+)?"
_PRINTF = (
    rf"%%|%[A-Z_][A-Z_\d]{{2,40}}%|{_PERCENT}(?:(?:\d+\$|\([\w.]+\)|<\w+>)?{_FLAGS}"
    r"(?:(?:hh?|ll?|[Lzjt])?[sdiouxXfFeEgGaAcpnrb@]|[SYyHMmB](?![a-z]))|L?[1-9]\d?(?![\d$]))"
)
ICU_HEAD = r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,"
_ICU = rf"{ICU_HEAD}(?:[^{{}}]{{1,80}}+(?P<branch>\{{(?:[^{{}}]++|(?&branch))*+\}}))++\s*\}}"
_BRACES = (
    r"\{\{[^{}]{1,80}\}\}|\{ \$[\w-]+ \}"
    r"|[$%#@]?\{[\w.:!#<>^+=%\[\]-]{0,80}(?:, ?[\w#.:/%-]{0,30}){0,2}\}"
)
_DOLLAR = (
    r"(?:\G|(?<!\w))\$(?:t?\([^()]{1,80}\)|[A-Za-z_][A-Za-z_\d]*+(?:/[\w./-]*[\w/])?"
    r"|[1-9](?![.,]?\d))"
)
# An escaped apostrophe inside a word belongs to that word, which is translated.
_ENTITY = (
    r"(?!&(?:apos|rsquo|#0?39);\p{L})&(?:[a-zA-Z][a-zA-Z\d]{1,30}|#\d{1,7}|#x[\da-fA-F]{1,6});"
)
# Chinese and Japanese text follows an address without a space.
_IN_URL = r"[[\w!#-&*-/:;=?@~{}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
_URL_REST = rf"(?:{_IN_URL}|\({_IN_URL}*+\))+(?<![.,;:!?*])"
_NAME = r"[A-Za-z\d_-]{1,64}+"
_ADDRESS = (
    rf"(?<![A-Za-z\d_.+@/-])(?:(?:[a-z][a-z\d+]{{1,15}}://|www\.|mailto:){_URL_REST}"
    rf"|[A-Za-z\d_.+-]{{1,64}}+@{_NAME}(?:\.{_NAME})+"
    rf"|(?:{_NAME}\.){{1,8}}(?:(?:com|org|net|edu|gov|io)(?![\w/-]|\.\w)|[a-z]{{2,3}}/{_URL_REST})"
    rf"|(?:{_NAME}/){{1,20}}{_NAME}\.[a-z]{{1,5}}(?![\w/]))"
)
_PATH = (
    rf"(?<![A-Za-z\d_/<.)\]%\p{{Ll}}])(?:~|\.\.?)?/\.?[A-Za-z_]{_IN_URL}*(?<![.,;:!?])"
    r"|(?:(?<![A-Za-z])[A-Z]:|(?<!\\)\\\\[\w.$-]+)"
    r"(?:\\[\w.$-]++(?: [\w.$()-]++){0,3}(?=\\))*+\\(?:[\w.$-]*\w)?|\\[nrt]"
)
_CODE = regex.compile(
    "|".join((_TAG, _ICU, _BRACES, _PRINTF, _DOLLAR, _ENTITY, _ADDRESS, _PATH, f"[{SYMBOLS}]")),
    regex.VERSION1,
)
# A quick test before `_CODE`. A full stop counts only before two letters or after "www". The
# pattern starts with a single character class, with the symbols as a range, which `re` scans fast.
_MAY_HAVE_CODES = re.compile(
    rf"[<%{{$&@/\\.{SYMBOLS[0]}-{SYMBOLS[-1]}](?:(?<!\.)|[a-z]{{2}}|(?<=www\.))"
)
_TAG_NAME = re.compile(r"<(/?)([^\s/>!]+)")
_WORDS_IN_BRACKETS = re.compile(r"<(?![gh]?\d+>)\w+(?:[ -]\w+)*>")
_ELEMENTS = {
    *("area", "br", "col", "hr", "img", "input", "link", "meta", "wbr"),
    *("a", "b", "big", "code", "dd", "div", "dl", "dt", "em", "font", "g", "i", "li", "ol", "p"),
    *("pre", "small", "span", "strong", "table", "td", "th", "tr", "tt", "u", "ul"),
}

Span = tuple[int, int]


def find_codes(text: str, protect: Sequence[str] = ()) -> list[Span]:
    """The start and end of each code, in order.

    `protect` lists regular expressions for further codes. A match that overlaps another code is
    merged with it.
    """
    spans = (
        [f.span() for f in _CODE.finditer(text) if _is_code(f)]
        if _MAY_HAVE_CODES.search(text)
        else []
    )
    own = [found.span() for pattern in protect for found in re.finditer(pattern, text) if found[0]]
    if not own:
        return spans
    merged: list[Span] = []
    for start, end in sorted(spans + own):  # codes that overlap become one
        if merged and start < merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def positions_inside(spans: Sequence[Span]) -> set[int]:
    """The offsets at which cutting the text would split one of the spans."""
    return {position for start, end in spans for position in range(start + 1, end)}


def _is_code(found: regex.Match[str]) -> bool:
    """Whether a match of `_CODE` is really a code.

    The exception is `%12` in a line without `%11`: that is a Turkish percentage, and not Qt's
    twelfth argument.
    """
    code = found[0]
    is_two_digits = len(code) == 3 and code[0] == "%" and code[1:].isdecimal()
    return not is_two_digits or f"%{int(code[1:]) - 1}" in found.string


class Tag(NamedTuple):
    name: str
    closes: bool


def tag_of(code: str) -> Tag | None:
    """The tag's lower-cased name and whether it is a closing tag. None if the code is not a tag."""
    found = _TAG_NAME.match(code)
    return Tag(found[2].lower(), bool(found[1])) if found else None


def paired_tag_of(code: str) -> Tag | None:
    """Like `tag_of`, but None for a tag that has no partner, such as `<br>` or `<x/>`."""
    tag = tag_of(code)
    return tag if tag and not code.endswith("/>") and tag.name not in ("br", "hr", "img") else None


def closed_in(text: str) -> frozenset[str]:
    """The names of the elements that have a closing tag in the text."""
    return frozenset(name.lower() for slash, name in _TAG_NAME.findall(text) if slash)


def may_be_text(code: str, closed: Collection[str]) -> bool:
    """Whether a code may be ordinary words in angle brackets, such as `<empty>`.

    False for a common HTML element, and for one in `closed`, which holds the names of the elements
    that have a closing tag.
    """
    tag = tag_of(code) if _WORDS_IN_BRACKETS.fullmatch(code) else None
    return bool(tag and tag.name not in _ELEMENTS and tag.name not in closed)
