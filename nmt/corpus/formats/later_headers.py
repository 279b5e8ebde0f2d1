"""Detecting a header in the middle of a table, as when two tables were concatenated."""

import re
from collections.abc import Sequence
from contextlib import suppress

from nmt.corpus.formats.headings import ROLES, Header, Layout, find_layout
from nmt.corpus.formats.units import Request
from nmt.errors import UserError, listing
from nmt.languages import base_language, language_of

_LONGEST = 60  # characters of a heading
# Language codes that are also common English words. In a table cell they are more likely text, as
# in the English-Spanish pair `in`, `en`.
_WORDS = ("am", "an", "as", "be", "he", "in", "is", "my", "or", "so", "to")


class LaterHeaders:
    """Distinguishes header rows from sentence pairs in one table."""

    def __init__(self, header: Sequence[str], codes: Sequence[int], request: Request) -> None:
        """`header` is the first header, or empty. `codes` are the columns of language codes."""
        self._request, self._first, self._codes = request, _folded(header), codes
        self._wanted = {base_language(code) for code in (request.source, request.target) if code}
        names = {*ROLES, *self._first, *(name for code in self._wanted for name in _names(code))}
        self._start = re.compile(rf"\s*({'|'.join(map(re.escape, names))})(?![a-z])", re.I)

    def is_header(self, cells: Sequence[str]) -> bool:
        """True if the row has the first header's headings, or names two languages or two roles."""
        if self._codes:
            cells = [cell for i, cell in enumerate(cells) if i not in self._codes] or [""]
        if max(map(len, cells)) > _LONGEST or not any(map(self._start.match, cells)):
            return False  # the fast path, for nearly all rows
        if len(self._first) > 1 and sorted(_folded(cells)) == sorted(self._first):
            return True
        header = Header.of(filter(str.strip, cells))
        labels = [
            label
            for label in header.labels
            if label in header.languages or base_language(label) in self._wanted
            # In a table without a header, a capitalised word like `German` may be text.
            if label.casefold() not in _WORDS and (self._first or not label.istitle())
        ]
        languages = set(map(base_language, labels))
        roles = {header.headings[i].casefold() for i in header.with_role(ROLES)}
        return (len(languages) > 1 and bool(languages & self._wanted)) or (
            len(roles) > 1 and self._layout_of(cells) is not None
        )

    def layout_under(self, cells: Sequence[str], above: Layout, where: str) -> Layout:
        """The layout of the rows below the header `cells`. `above` is that of the rows above."""
        named = self._request.how.columns
        is_numbered = any(name.isdecimal() for name in (named.source or "", *(named.target or ())))
        if not is_numbered and (layout := self._layout_of(cells)):
            return layout
        if _folded(cells) == self._first:
            return above
        raise UserError(
            f"{where}: a second header ({listing(cells)}) starts a table with other columns. "
            "Give each table a file of its own. If this row is a sentence pair that only looks "
            "like a header, remove it."
        )

    def _layout_of(self, cells: Sequence[str]) -> Layout | None:
        with suppress(UserError):  # several columns fit
            return find_layout(cells, self._request, "")
        return None


def _folded(cells: Sequence[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells if cell.strip()]


def _names(code: str) -> list[str]:
    """The codes and names of a language with which a column heading may start."""
    names = [code]
    if language := language_of(code):
        names += [language.language_name(), language.autonym()]
        with suppress(LookupError):
            names += [language.to_alpha3(), language.to_alpha3(variant="B")]
    return names
