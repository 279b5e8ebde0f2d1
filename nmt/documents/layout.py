"""Splitting a translation across the lines or subtitle cues that its source occupied."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import regex

from nmt.documents.codes import Piece, joined
from nmt.documents.scripts import word_starts

_PAUSE = regex.compile(r"[\p{Terminal_Punctuation}–—…]\s*\Z")
# How far a split point may move to fall after punctuation, as a share of the mean part length.
_PAUSE_BONUS = 0.25


def spread(pieces: list[Piece], lengths: Sequence[int]) -> list[list[Piece]]:
    """Split pieces between words into parts whose lengths are proportional to `lengths`.

    If there are too few words, the last parts are empty. A code stays with the word next to it.
    """
    text = "".join(piece if isinstance(piece, str) else "\ufffc" for piece in pieces)
    starts, total = word_starts(text), max(1, sum(lengths))
    bonus = _PAUSE_BONUS * len(text) / len(lengths)
    cuts, first = [], 0
    for later, passed in zip(range(len(lengths) - 2, -1, -1), accumulate(lengths), strict=False):
        ideal, stop = len(text) * passed / total, max(first + 1, len(starts) - later)
        if first >= len(starts):
            cuts.append(len(text))
            continue
        nearest = bisect_left(starts, ideal, first, stop)
        _, best = min(
            (abs(starts[i] - ideal) - bonus * _is_pause(text, starts[i]), i)
            for i in range(max(first, nearest - 6), min(stop, nearest + 6))
        )
        cuts.append(starts[best])
        first = best + 1
    return [stripped(part) for part in cut(pieces, cuts)]


def cut(pieces: list[Piece], offsets: Sequence[int]) -> list[list[Piece]]:
    """Split pieces at ascending character offsets, counting each code as one character."""
    units: list[Piece] = [u for p in pieces for u in (p if isinstance(p, str) else [p])]
    return [joined(units[start:end]) for start, end in pairwise([0, *offsets, len(units)])]


def stripped(pieces: list[Piece]) -> list[Piece]:
    result = joined(pieces)
    if result and isinstance(result[0], str):
        result[0] = result[0].lstrip(" \t\n")
    if result and isinstance(result[-1], str):
        result[-1] = result[-1].rstrip(" \t\n")
    return joined(result)


def _is_pause(text: str, offset: int) -> bool:
    return bool(_PAUSE.search(text[max(0, offset - 2) : offset]))
