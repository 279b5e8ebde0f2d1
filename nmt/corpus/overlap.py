"""Finding the sentences of dev and test sets in training text."""

from collections.abc import Iterable, Sequence

from nmt.characters import fingerprint
from nmt.corpus.stored import StoredCorpus


class HeldOutIndex:
    """The items of some evaluation sets, numbered in order, by the text of either side."""

    def __init__(self, sets: Iterable[tuple[Sequence[str], StoredCorpus]]) -> None:
        """Each set comes after a label for each column: its side, or its language."""
        self._items: dict[tuple[str, str], set[int]] = {}
        rows = ((sides, row) for sides, corpus in sets for row in corpus)
        for item, (sides, row) in enumerate(rows):
            for side, line in zip(sides, row, strict=True):
                if line:
                    self._items.setdefault((side, fingerprint(line)), set()).add(item)

    def matches(self, sides: Sequence[str], fingerprints: Iterable[str]) -> set[int]:
        """The items that share a sentence with a row, in columns of the same label."""
        found: set[int] = set()
        for key in zip(sides, fingerprints, strict=False):
            found.update(self._items.get(key, ()))
        return found
