"""Detecting localisation files that have keys, such as `cart.empty`, in place of source text."""

import re
from collections.abc import Iterable, Sequence

from nmt.corpus.formats.headings import Layout
from nmt.corpus.formats.units import Request
from nmt.errors import ReadingError, listing

KEYS = "keys"
"""The language label given to source strings that are keys, so that they match no language."""
_KEY = re.compile(
    r"[^\W_]\w*(?:[.:/]+[\w-]+)+"  # cart.empty
    r"|[^\W_]+(?:_+[^\W_]+)+"  # cart_empty, CART_EMPTY
    r"|[a-z][a-z\d]*(?:-[a-z\d]+)+"  # cart-empty
    r"|[A-Za-z][a-z]+(?:[A-Z][a-z\d]+)+"  # cartEmpty
    r"|[\w-]*\d[\w-]*",  # 1001, or a hash
    re.ASCII,
)
_ACCELERATED = re.compile(r"[A-Z][a-z]*_[a-z]+")  # E_xit
_SENTENCE = 4  # a single word is probably a key if its translation has at least this many words


def has_keys(name: object, entries: Sequence[tuple[str, str]], request: Request) -> bool:
    """Whether the source strings of these `(source, translation)` entries are keys.

    A key is an identifier, such as `cart.empty`, that stands in place of the source text. If they
    are keys and the request is for parallel text, raise an error that says how to get pairs.
    """
    keys, texts, words = [], 0, 0
    for original, translation in entries:
        if not translation or original.casefold() in translation.casefold():
            continue
        is_word = original.isascii() and original.isalpha() and original.islower()
        if _is_key(original) or (is_word and len(translation.split()) >= _SENTENCE):
            keys.append(original)
        else:
            # A single word such as `logout` may be a key or text, so it is counted separately.
            texts, words = texts + (not is_word), words + is_word
    if len(keys) <= max(texts, words / 3) or (len(keys) == 1 and not re.search("[._]", keys[0])):
        return False
    if request.source and request.target:
        raise ReadingError(
            f"{name} has keys ({listing(keys, 3)}) in place of source sentences.",
            f"Give the catalogue in {request.source} as `source` and the one in {request.target} "
            "as `target`, so that they can be joined by key.",
        )
    return True


def check_has_no_keys(
    name: str, rows: Iterable[Sequence[str]], layout: Layout, request: Request
) -> None:
    """Refuse a table whose sources are keys, unless `columns` names that column."""
    if layout.source is None or not request.source or request.how.columns.source:
        return
    cells = [row[layout.source].strip() for row in rows if layout.source < len(row)]
    keys = [cell for cell in cells if _is_key(cell) and re.search("[a-zA-Z][._][a-zA-Z]", cell)]
    if len(keys) > max(1, len(cells) / 2):
        raise ReadingError(
            f"{name}: a column of keys ({listing(keys, 3)}) would be read as source sentences.",
            "Give one file per language, each with a header such as `key, text`, so that they "
            "can be joined by key. Or name the source column in `columns`.",
        )


def _is_key(text: str) -> bool:
    return len(text) < 200 and bool(_KEY.fullmatch(text)) and not _ACCELERATED.fullmatch(text)
