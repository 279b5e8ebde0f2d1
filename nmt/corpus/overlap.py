"""Finding the sentences of dev and test sets in training text."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from nmt.corpus.readers import Row
from nmt.corpus.stored import StoredCorpus


class _LettersAndDigits(dict[int, int | None]):
    """A table for `str.translate`. Marks stay, since many scripts write vowels with them."""

    def __missing__(self, code: int) -> int | None:
        self[code] = code if unicodedata.category(chr(code))[0] in "LMN" else None
        return self[code]


_LETTERS_AND_DIGITS = _LettersAndDigits()


def fingerprint(line: str) -> str:
    """What is left of a line without its case, punctuation and spacing."""
    return unicodedata.normalize("NFKC", line).casefold().translate(_LETTERS_AND_DIGITS) or line


class HeldOutIndex:
    """The items of some evaluation sets, numbered in order, by the text of either side."""

    def __init__(self, sets: Iterable[StoredCorpus]) -> None:
        self._items: dict[tuple[str, str], set[int]] = defaultdict(set)
        rows = ((corpus.sides, row) for corpus in sets for row in corpus)
        for item, (sides, row) in enumerate(rows):
            for side, line in zip(sides, row, strict=True):
                if line:
                    self._items[side, fingerprint(line)].add(item)

    def matches(self, sides: Sequence[str], row: Row) -> set[int]:
        """The items that share a source or a target with this row."""
        found: set[int] = set()
        for side, line in zip(sides, row, strict=True):
            found.update(self._items.get((side, fingerprint(line)), ()))
        return found
