"""Metrics of one sentence's words against one reference's, from 0 to 1."""

from collections.abc import Sequence

Words = Sequence[str]


def rouge_l(output: Words, reference: Words) -> float:
    """The F1 of the longest common subsequence (Lin 2004)."""
    # A bit for each word of the reference stands for a column of the usual table (Hyyrö 2004).
    places: dict[str, int] = {}
    for position, word in enumerate(reference):
        places[word] = places.get(word, 0) | 1 << position
    row = full = (1 << len(reference)) - 1
    for word in output:
        matches = row & places.get(word, 0)
        row = ((row + matches) | (row - matches)) & full
    common = len(reference) - row.bit_count()
    return 2 * common / (len(output) + len(reference)) if common else 0.0


def exact_match(output: Words, reference: Words) -> float:
    return float(output == reference)


def word_accuracy(output: Words, reference: Words) -> float:
    """The share of positions with the same word, in the longer of the two."""
    same = sum(ours == theirs for ours, theirs in zip(output, reference, strict=False))
    return same / max(1, len(output), len(reference))
