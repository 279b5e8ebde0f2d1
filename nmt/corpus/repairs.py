"""Repairing common export damage: leftover HTML entities, and UTF-8 that was encoded twice."""

import html
import re
from collections.abc import Sequence
from html.entities import html5

from nmt.corpus.lines import normalize

KINDS = ("entities", "double_encoding")

_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,30});")
# A quick test that spares most lines the call to ftfy. Mojibake turns one character into several
# characters of a single-byte encoding.
_ONE_BYTE = "\x80-\u04ff\u2013-\u25ff\ufb01\ufb02\ufffd"
_MAY_BE_MOJIBAKE = re.compile(f"[{_ONE_BYTE}]{{2}}|[ÂÃ] |[\x80-\x9f]")


class Repairs:
    """Repairs the rows of one corpus. `sample` has random rows, to detect tokenised text."""

    def __init__(self, sample: Sequence[Sequence[str]]) -> None:
        # Entities are kept in Moses-tokenised text, because its dev and test sets are escaped in
        # the same way.
        ends = [text[-2:] for row in sample for text in row if text.endswith(".")]
        self._is_tokenized = ends.count(" .") > len(ends) / 2

    def __call__(self, texts: Sequence[str]) -> tuple[Sequence[str], int]:
        """Return the repaired sides of a row, and a bit mask of the `KINDS` that were applied."""
        decoded = [*map(_decoded, texts)]
        is_escaped = not self._is_tokenized and any("&" in text for text in decoded)
        plain = _unescaped(decoded) if is_escaped else decoded
        kinds = (plain != decoded) | (decoded != [*texts]) << 1
        return ([*map(normalize, plain)] if kinds else texts), kinds


def _decoded(text: str) -> str:
    if text.isascii() or not _MAY_BE_MOJIBAKE.search(text):
        return text
    import ftfy

    return ftfy.fix_encoding(text)


def _unescaped(texts: list[str]) -> list[str]:
    """Replace HTML entities by their characters.

    An entity that appears on both sides is kept as markup, unless it is a letter or an apostrophe
    inside a word.
    """
    entities = [{found[0] for found in _ENTITY.finditer(text)} for text in texts]
    shared = set.intersection(*entities) if len(texts) > 1 else set()

    def character(found: re.Match[str]) -> str:
        name = found[1]
        plain = html.unescape(f"&{name};") if name[0] == "#" else html5.get(f"{name};", found[0])
        is_apostrophe = (
            plain in ("'", "’") and found.string[found.end() : found.end() + 1].isalpha()
        )
        return plain if found[0] not in shared or plain.isalpha() or is_apostrophe else found[0]

    return [_ENTITY.sub(character, text) for text in texts]
