"""Finding the sentences of dev and test sets in training text."""

from collections.abc import Iterable, Sequence

from nmt.corpus.characters import fingerprint
from nmt.corpus.stored import StoredCorpus


class HeldOutIndex:
    """The items of some evaluation sets, numbered in order, by the text of either side."""

    def __init__(self, sets: Iterable[StoredCorpus]) -> None:
        self._items: dict[tuple[str, str], set[int]] = {}
        rows = ((corpus.sides, row) for corpus in sets for row in corpus)
        for item, (sides, row) in enumerate(rows):
            for side, line in zip(sides, row, strict=True):
                if line:
                    self._items.setdefault((side, fingerprint(line)), set()).add(item)

    def matches(self, sides: Sequence[str], fingerprints: Iterable[str]) -> set[int]:
        """The items that share a source or a target with a row."""
        found: set[int] = set()
        for key in zip(sides, fingerprints, strict=False):
            found.update(self._items.get(key, ()))
        return found
