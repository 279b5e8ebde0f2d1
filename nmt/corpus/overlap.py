"""Finding the sentences of dev and test sets in training text."""

from collections.abc import Iterable, Sequence

from nmt.characters import fingerprint
from nmt.corpus.stored import StoredCorpus


class HeldOutIndex:
    """An index of the sentences in dev and test sets, for finding them in training data.

    It maps a sentence's fingerprint (its text without case, punctuation and spacing) to the items
    that contain it. An item is one row of a set, and items are numbered across all sets.
    """

    def __init__(self, sets: Iterable[tuple[Sequence[str], StoredCorpus]]) -> None:
        """`sets` has `(labels, corpus)` pairs, with a label for each column of the corpus.

        A label is a side, such as `source`, or a language. Only equally labelled columns match.
        """
        self._items: dict[tuple[str, str], set[int]] = {}
        rows = ((sides, row) for sides, corpus in sets for row in corpus)
        for item, (sides, row) in enumerate(rows):
            for side, line in zip(sides, row, strict=True):
                if line:
                    self._items.setdefault((side, fingerprint(line)), set()).add(item)

    def matches(self, sides: Sequence[str], fingerprints: Iterable[str]) -> set[int]:
        """The numbers of the items that contain any of a row's sentences, under the same label."""
        found: set[int] = set()
        for key in zip(sides, fingerprints, strict=False):
            found.update(self._items.get(key, ()))
        return found
