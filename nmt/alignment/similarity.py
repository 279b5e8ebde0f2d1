"""Scoring how likely the two sides of a pair are to translate each other.

Many crawled pairs differ only in a date, a price or a name, which hardly changes the cosine of
their sentence embeddings. So numbers, lengths and the worst-matched subwords count too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from scipy.special import expit

from nmt.alignment.encoder import Encoded, Encoder
from nmt.text.numbers import compare_numbers

BLOCK = 2000
"""The number of pairs to score at once."""
_MAX_CHARACTERS = 2000

Pair = tuple[str, str]


class _Features(NamedTuple):
    cosine: float
    """The cosine of the two sentence embeddings."""
    worst_words: float
    """The mean of the two lowest cosines between a subword and its best match on the other side. It
    is low if a name or a word is neither translated nor copied."""
    numbers: float
    """log(1 + the count of numbers that only one side has)."""
    lengths: float
    """The absolute value of log(source subwords / target subwords)."""


# Fitted by logistic regression on English-German pairs from ParaCrawl, to separate those labelled
# as valid or free translations from those labelled as misaligned.
_WEIGHTS, _BIAS = _Features(cosine=8.25, worst_words=5.36, numbers=-4.09, lengths=-1.15), -7.37


def scores(pairs: Sequence[Pair], encoder: Encoder) -> list[float]:
    """A score from 0 to 1 for each pair: high if it is parallel, and 0 if a side is empty."""
    encoded = _encoded(pairs, encoder)
    return [_score(pair, encoded) for pair in pairs]


def scores_beside_mismatched(
    pairs: Sequence[Pair], encoder: Encoder
) -> tuple[list[float], list[float]]:
    """The pairs' scores, and the scores of deliberately wrong pairs of the same sentences.

    To make a wrong pair, the pairs are sorted by target length, and each source gets the target of
    the pair before it. That imitates the misaligned pairs that pass the length filters, and needs
    no further encoding.
    """
    encoded, ordered = _encoded(pairs, encoder), sorted(pairs, key=lambda pair: len(pair[1]))
    wrong = (
        (source, other[1])
        for (source, target), other in zip(ordered[1:], ordered, strict=False)
        if source != other[0] and target != other[1]
    )
    return [_score(pair, encoded) for pair in pairs], [_score(pair, encoded) for pair in wrong]


def _features(pair: Pair, source: Encoded, target: Encoded) -> _Features:
    cosines = source.words.float() @ target.words.float().T
    best = torch.cat([cosines.amax(0), cosines.amax(1)])
    numbers = compare_numbers(*(side[:_MAX_CHARACTERS] for side in pair))
    return _Features(
        cosine=float(source.sentence @ target.sentence),
        worst_words=float(best.topk(2, largest=False).values.mean()),
        numbers=math.log1p(len(numbers.missing) + len(numbers.surplus)),
        lengths=abs(math.log(len(source.words) / len(target.words))),
    )


def _encoded(pairs: Sequence[Pair], encoder: Encoder) -> dict[str, Encoded]:
    texts = [side for pair in pairs for side in pair]
    return dict(zip(texts, encoder.encode(texts), strict=True))


def _score(pair: Pair, encoded: dict[str, Encoded]) -> float:
    if not all(pair):
        return 0.0
    found = _features(pair, encoded[pair[0]], encoded[pair[1]])
    return float(expit(_BIAS + sum(w * value for w, value in zip(_WEIGHTS, found, strict=True))))
