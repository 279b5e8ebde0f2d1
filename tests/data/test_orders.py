import math

import numpy as np
import pytest

from nmt.data.binarized import Sentences
from nmt.data.mixture import Mixture
from nmt.data.orders import AsWritten, EasiestFirst, ShortestFirst, complexities
from nmt.data.pairs import Corpus, Pairs
from nmt.data.stream import BatchLimits, PairStream

LENGTHS = np.random.default_rng(0).integers(1, 12, 700)
SENTENCES = Sentences.of([[100 + i] * n for i, n in enumerate(LENGTHS)])
PAIRS = Pairs([Corpus(SENTENCES, SENTENCES)])


def updates(order, caps, count):
    """The numbers of the first `count` pairs, by update."""
    stream, found = PairStream(PAIRS, Mixture.of_all(PAIRS), caps, 1, order), []
    while stream.seen < count:
        found.append([int(example.source[0]) - 100 for example in stream.examples(0, 1)])
        stream.advance()
    return found


def test_without_shuffling_and_with_both_caps():
    found = updates(AsWritten(), BatchLimits(tokens=40, sentences=6), 1400)
    assert [i for update in found for i in update] == [*range(700)] * 2
    assert (max(map(len, found)), max(sum(LENGTHS[u] + 1) for u in found)) == (6, 40)


def test_shortest_first_for_some_epochs():
    lengths = LENGTHS[np.concatenate(updates(ShortestFirst(2), BatchLimits(sentences=10), 2100))]
    assert [(np.diff(epoch) >= 0).all() for epoch in np.split(lengths, 3)] == [True, True, False]


def test_complexity_counts_frequencies_and_not_ids():
    # 50 is the commonest token, then 9, then 7. On the target side, 8 is the only one.
    source, target = Sentences.of([[50, 50, 50], [9, 50], [7, 9]]), Sentences.of([[8], [8, 8], []])
    expected = [3 * math.log(2) + math.log(2), 2 * math.log(3) + 2 * math.log(2), 2 * math.log(4)]
    assert complexities(Pairs([Corpus(source, target)])).tolist() == pytest.approx(expected)


def test_the_easiest_prefix_doubles_after_each_pass():
    seen = np.concatenate(updates(EasiestFirst(), BatchLimits(sentences=10), 1300))
    hardness = complexities(PAIRS)
    for size, members in zip((200, 400, 700), np.split(seen, [200, 600]), strict=True):
        assert sorted(hardness[members]) == sorted(hardness)[:size] != hardness[members].tolist()
