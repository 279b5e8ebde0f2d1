"""Finding the sentences of dev and test sets in training text."""

from collections.abc import Iterable, Sequence

from nmt.characters import fingerprint
from nmt.corpus.stored import StoredCorpus


class HeldOutIndex:
    """An index from a sentence's fingerprint to the dev or test items that contain the sentence.

    Items are numbered consecutively across all sets.
    """

    def __init__(self, sets: Iterable[tuple[Sequence[str], StoredCorpus]]) -> None:
        """`sets` has `(labels, corpus)` pairs. A label is a column's side or its language."""
        self._items: dict[tuple[str, str], set[int]] = {}
        rows = ((sides, row) for sides, corpus in sets for row in corpus)
        for item, (sides, row) in enumerate(rows):
            for side, line in zip(sides, row, strict=True):
                if line:
                    self._items.setdefault((side, fingerprint(line)), set()).add(item)

    def matches(self, sides: Sequence[str], fingerprints: Iterable[str]) -> set[int]:
        """The numbers of the items that share a sentence with a row, in a column of the same
        label."""
        found: set[int] = set()
        for key in zip(sides, fingerprints, strict=False):
            found.update(self._items.get(key, ()))
        return found
