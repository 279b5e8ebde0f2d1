"""How likely the two sides of a pair are to translate each other.

The cosine of two sentences hardly changes with a different date, price or name, and that is how
many crawled pairs are misaligned. So numbers, lengths and the worst-matched subwords count too.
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


class Signs(NamedTuple):
    cosine: float
    """Of the two sentences."""
    worst_words: float
    """Each subword has a cosine with its best match on the other side. The mean of the two lowest
    shows a name or a word that is neither translated nor copied."""
    numbers: float
    """The logarithm of one more than the count of numbers that only one side has."""
    lengths: float
    """The size of the logarithm of the ratio of the sides' subwords."""


# A logistic regression on ParaCrawl's English-German pairs: valid or free against misaligned.
_WEIGHTS, _BIAS = Signs(cosine=8.25, worst_words=5.36, numbers=-4.09, lengths=-1.15), -7.37


def scores(pairs: Sequence[Pair], encoder: Encoder) -> list[float]:
    """From 0 to 1, and higher if parallel. A pair with an empty side has 0."""
    encoded = _encoded(pairs, encoder)
    return [_score(pair, encoded) for pair in pairs]


def scores_beside_mismatched(
    pairs: Sequence[Pair], encoder: Encoder
) -> tuple[list[float], list[float]]:
    """Also the scores of wrong pairs of the same sentences, which take no further encoding.

    A source gets the target that is next in length, as in the pairs that the rules let through.
    """
    encoded, ordered = _encoded(pairs, encoder), sorted(pairs, key=lambda pair: len(pair[1]))
    wrong = (
        (source, other[1])
        for (source, target), other in zip(ordered[1:], ordered, strict=False)
        if source != other[0] and target != other[1]
    )
    return [_score(pair, encoded) for pair in pairs], [_score(pair, encoded) for pair in wrong]


def signs(pair: Pair, source: Encoded, target: Encoded) -> Signs:
    cosines = source.words.float() @ target.words.float().T
    best = torch.cat([cosines.amax(0), cosines.amax(1)])
    numbers = compare_numbers(*(side[:_MAX_CHARACTERS] for side in pair))
    return Signs(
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
    found = signs(pair, encoded[pair[0]], encoded[pair[1]])
    return float(expit(_BIAS + sum(w * sign for w, sign in zip(_WEIGHTS, found, strict=True))))
