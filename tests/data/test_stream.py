from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.data.batch import Batch, Example, batches, cut_by_padded_size
from nmt.data.binarized import Sentences
from nmt.data.mixture import Mixture
from nmt.data.noise import add_noise
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.data.stream import BatchLimits, PairStream
from nmt.data.subset import Subset
from nmt.settings.backtranslation import Noise
from nmt.text.vocabulary import BACKTRANSLATED, BLANK, BOS, EOS, PAD


def numbered_stream(seed=1, count=300):
    """Each pair repeats its own number, from 100."""
    lengths = np.random.default_rng(0).integers(1, 12, count)
    sentences = Sentences.of([[100 + i] * n for i, n in enumerate(lengths)])
    return PairStream(
        Pairs([BinarizedCorpus(sentences, sentences)]),
        Mixture([(Subset(range(count)), 1)]),
        BatchLimits(60),
        seed,
    )


def current(stream, rank=0, workers=1, max_tokens=10_000):
    return [
        i
        for b in batches(stream.examples(rank, workers), max_tokens)
        for i in b.source[:, 0].tolist()
    ]


def test_updates_keep_to_their_cap_with_little_padding():
    stream, real, padded = numbered_stream(), 0, 0
    while stream.epochs < 1:
        (batch,) = batches(stream.examples(0, 1), 10_000)
        assert stream.tokens == (batch.target != PAD).sum() <= 60
        real, padded = real + stream.tokens, padded + batch.target.numel()
        stream.advance()
    assert real / padded > 0.95


def test_workers_and_micro_batches_only_divide_an_update():
    stream = numbered_stream()
    shares = [i for rank in range(7) for i in current(stream, rank, 7, max_tokens=12)]
    assert sorted(shares) == sorted(current(stream))


def test_tags_and_weights_follow_their_corpus():
    real = BinarizedCorpus(Sentences.of([[10], [11] * 9]), Sentences.of([[20, 21], [22]]), 2.0)
    synthetic = BinarizedCorpus(Sentences.of([[12]]), Sentences.of([[23]]), tags=(BACKTRANSLATED,))
    pairs = Pairs([real, synthetic])
    batch = Batch.of(pairs.examples(np.array([2, 0])))
    assert batch.source.tolist() == [[BACKTRANSLATED, 12, EOS], [10, EOS, PAD]]
    assert batch.target.tolist() == [[23, EOS, PAD], [20, 21, EOS]]
    assert batch.prefix.tolist() == [[BOS, 23, EOS], [BOS, 20, 21]]
    assert batch.weights.tolist() == [1, 2]
    assert pairs.fitting(max_length=8).numbers().tolist() == [0, 2]


@given(st.lists(st.integers(1, 30)), st.integers(1, 60))
def test_runs_cover_everything_within_the_padded_size(lengths, cap):
    runs = [lengths[run] for run in cut_by_padded_size(lengths, cap)]
    assert [n for run in runs for n in run] == lengths
    assert all(len(run) == 1 or len(run) * max(run) <= cap for run in runs)


@given(st.lists(st.integers(0, 30)), st.integers(1, 200))
def test_batches_hold_every_example_within_the_padded_size(lengths, cap):
    made = list(batches([Example([9] * n, [9], float(n)) for n in lengths], cap))
    assert sorted(weight for batch in made for weight in batch.weights.tolist()) == sorted(lengths)
    assert all(len(b) == 1 or max(b.source.numel(), b.target.numel()) <= cap for b in made)


def test_a_few_long_examples_do_not_pad_the_others():
    examples = [Example([9] * 9, [9])] * 50 + [Example([9] * 39, [9])] * 2
    assert [batch.source.shape for batch in batches(examples, 3000)] == [(50, 10), (2, 40)]


def test_noise_moves_whole_words_a_short_way():
    words, rng = [[100 + i, 200 + i] for i in range(30)], np.random.default_rng(0)
    ids = add_noise(words, Noise(drop=0, blank=0), rng)
    assert [i + 100 for i in ids[::2]] == ids[1::2]
    assert 0 < max(abs(i - 100 - place) for place, i in enumerate(ids[::2])) <= 2


def test_noise_has_its_rates_and_spares_one_word():
    rng = np.random.default_rng(0)
    counts = Counter(add_noise([[9]] * 10_000, Noise(drop=0.2, blank=0.5), rng))
    assert counts[9] == pytest.approx(4000, abs=200)
    assert counts[BLANK] == pytest.approx(4000, abs=200)
    assert all(9 in add_noise([[9], [9]], Noise(drop=0.99, blank=0.99), rng) for _ in range(50))
