"""Every order, with listed passes as for a small corpus, and computed ones as for a large."""

import math
import tracemalloc
import zlib
from collections import Counter

import numpy as np
import pytest

from nmt.data.binarized import Sentences
from nmt.data.complexity import Complexity
from nmt.data.mixture import FixedSample, Mixture
from nmt.data.orders import AsWritten, EasiestFirst, Order, ShortestFirst
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.data.stream import BatchLimits, PairStream


def random_sentences(count, seed):
    rng = np.random.default_rng(seed)
    return Sentences.of([rng.integers(10, 90, n).tolist() for n in rng.integers(0, 14, count)])


def shard(index, start, stop, tags=()):
    """Each pair's weight is its number."""
    sides = (random_sentences(stop - start, seed) for seed in (index, index + 9))
    return BinarizedCorpus(*sides, tags=tags, weights=np.arange(start, stop, dtype="f4"))


PAIRS = Pairs([shard(0, 0, 300), shard(1, 300, 300), shard(2, 300, 711), shard(3, 711, 1001, (5,))])
EXAMPLES = PAIRS.examples(np.arange(1001))
FITTING = [
    i for i, e in enumerate(EXAMPLES) if max(len(e.source) - (i >= 711), len(e.target)) <= 11
]
ORDERS = {
    "shuffled": Order(),
    "as written": AsWritten(),
    "shortest": ShortestFirst(2),
    "easiest": EasiestFirst(),
}
every_order = pytest.mark.parametrize("name", ORDERS)


def mixed(first=0.4, second=2.25, max_length=11):
    parts = (PAIRS.fitting(max_length, rows) for rows in (range(711), range(711, 1001)))
    return Mixture([*zip(parts, (first, second), strict=True)])


def stream_of(name="shuffled", mixture=None, limits=None, seed=1):
    if name == "sample":
        name, mixture = "shuffled", FixedSample(PAIRS, 11, 150, seed=7)
    return PairStream(PAIRS, mixture or mixed(), limits or BatchLimits(60), seed, ORDERS[name])


def take(stream, count):
    """The pair numbers of the next updates."""
    updates = []
    for _ in range(count):
        updates.append([int(example.weight) for example in stream.examples(0, 1)])
        stream.advance()
    return updates


def next_pass(stream):
    numbers, current = [], stream.state_dict()["position"][0]
    while stream.state_dict()["position"][0] == current:
        numbers += take(stream, 1)[0]
    return numbers


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr("nmt.data.passes.interface.WINDOW", 64)
    monkeypatch.setattr("nmt.data.subset.BLOCK", 256)
    monkeypatch.setattr("nmt.data.complexity._TOKENS_AT_ONCE", 500)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("nmt.data.stream.LARGE", 1)


@pytest.fixture(params=["listed", "computed"])
def either_size(request):
    if request.param == "computed":
        request.getfixturevalue("large")


# From the first release: a checksum of 300 updates, and the position that it saved after 111.
RELEASED = {
    "shuffled": (271668992, [1, 4, 1, 919]),
    "as written": (4132712405, [1, 3, 6, 907]),
    "shortest": (2034271893, [1, 4, 6, 973]),
    "easiest": (159733302, [2, 7, 7, 1083]),
    "sample": (3284207895, [6, 0, 0, 900]),
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_small_corpus_has_the_order_of_the_first_release(name):
    assert zlib.crc32(str(take(stream_of(name), 300)).encode()) == RELEASED[name][0]


def test_an_epoch_has_the_size_that_it_had_in_the_first_release():
    tokens = [PAIRS.target_tokens(part) for part, _ in mixed().parts]
    assert (len(mixed()), mixed().total(tokens)) == (669, 4447)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_checkpoint_of_a_large_corpus_keeps_its_order(name, request, caplog):
    expected = take(stream_of(name), 300)[111:]
    request.getfixturevalue("large")
    resumed, resumed_again = stream_of(name), stream_of(name)
    resumed.load_state_dict({"position": RELEASED[name][1]})
    updates = take(resumed, 50)
    resumed_again.load_state_dict(resumed.state_dict())
    assert updates + take(resumed_again, 139) == expected != take(stream_of(name), 300)[111:]
    assert "keeps the data order" in caplog.text


def test_the_order_of_a_large_corpus_stays_as_checkpoints_rely_on_it(large):
    found = [zlib.crc32(str(take(stream_of(name), 300)).encode()) for name in RELEASED]
    assert found == [2086370988, 2812798570, 1104707230, 3427695076, 1545665533]


@pytest.mark.parametrize("name", ["shuffled", "as written", "shortest"])
def test_a_pass_has_every_pair_that_fits_once(either_size, name):
    stream = stream_of(name, mixed(1, 1))
    passes = [next_pass(stream) for _ in range(3)]
    assert [*map(sorted, passes)] == [FITTING] * 3
    assert (passes[0] == passes[1]) == (name == "as written")
    assert (passes[0] == next_pass(stream_of(name, mixed(1, 1), seed=2))) == (name == "as written")


@pytest.mark.parametrize("name", ["shuffled", "as written", "shortest"])
def test_a_fraction_of_a_pass_is_a_new_sample_in_each_epoch(either_size, name):
    stream, rare = stream_of(name), sum(i < 711 for i in FITTING)
    passes, common = [Counter(next_pass(stream)) for _ in range(2)], len(FITTING) - rare
    for seen in passes:
        found = Counter((number < 711, times) for number, times in seen.items())
        thrice = round(common / 4)
        assert found == {
            (True, 1): round(rare * 0.4),
            (False, 2): common - thrice,
            (False, 3): thrice,
        }
    assert passes[0] != passes[1] and stream.epochs == 2


def test_both_directions_share_the_set_of_pairs_that_fit():
    swapped = Pairs([BinarizedCorpus(corpus.target, corpus.source) for corpus in PAIRS.corpora])
    assert swapped.fitting(11) is PAIRS.fitting(11) is not PAIRS.fitting(10)


def test_a_fixed_sample_is_the_same_in_each_epoch(either_size):
    stream = stream_of("sample")
    first, second = next_pass(stream), next_pass(stream)
    assert len(first) == 150 and set(first) == set(second) < set(FITTING)


def test_each_window_draws_on_the_whole_corpus(either_size):
    windows = np.array_split(next_pass(stream_of("shuffled", mixed(1, 1))), 12)
    assert all(len(np.unique(window // 251)) == 4 for window in windows)


def test_without_shuffling_and_with_both_limits(either_size):
    stream = stream_of("as written", mixed(1, 3), BatchLimits(tokens=40, sentences=6))
    updates = take(stream, 150)
    tokens = [sum(len(EXAMPLES[i].target) + 1 for i in update) for update in updates]
    assert (max(map(len, updates)), max(tokens)) == (6, 40)
    next_pass(stream)
    assert next_pass(stream) == [i for i in FITTING for _ in range(1 if i < 711 else 3)]


def test_shortest_first_for_some_epochs(either_size):
    stream = stream_of("shortest")
    passes = [[EXAMPLES[i].length for i in next_pass(stream)] for _ in range(3)]
    assert [lengths == sorted(lengths) for lengths in passes] == [True, True, False]


def test_complexity_counts_frequencies_and_not_ids():
    # 50 is the commonest token, then 9, then 7. On the target side, 8 is the only one.
    source, target = Sentences.of([[50, 50, 50], [9, 50], [7, 9]]), Sentences.of([[8], [8, 8], []])
    expected = [3 * math.log(2) + math.log(2), 2 * math.log(3) + 2 * math.log(2), 2 * math.log(4)]
    assert Complexity(Pairs([BinarizedCorpus(source, target)]))(range(3)).tolist() == pytest.approx(
        expected
    )


def test_the_easiest_pairs_double_after_each_pass(either_size):
    stream, hardness = stream_of("easiest", mixed(1, 1)), Complexity(PAIRS)(range(1001))
    for size in (200, 400, len(FITTING)):
        seen = hardness[next_pass(stream)].tolist()
        assert sorted(seen) == sorted(hardness[FITTING])[: len(seen)] != seen
        assert size <= len(seen) <= size + 2  # ties


def test_the_easiest_pairs_are_counted_as_often_as_an_epoch_has_them(either_size):
    stream = stream_of("easiest")
    assert [len(next_pass(stream)) for _ in range(2)] == pytest.approx([200, 400], abs=5)


@every_order
def test_a_stream_resumes_from_any_update(either_size, name):
    stream, states, updates = stream_of(name), [], []
    for _ in range(200):
        states.append(stream.state_dict())
        updates += take(stream, 1)
    for step in range(0, 190, 13):
        resumed = stream_of(name)
        resumed.load_state_dict(states[step])
        assert take(resumed, 10) == updates[step : step + 10]


def stopped_at(steps, **how):
    stream = stream_of(**how)
    take(stream, steps)
    return stream


@every_order
def test_a_position_is_taken_over_by_the_same_stream(either_size, name):
    origin, heir = stopped_at(111, name=name), stream_of(name)
    assert heir.take_over(origin.state_dict(), 111)
    assert heir.seen == 0 and take(heir, 100) == take(origin, 100)


@every_order
def test_a_released_position_is_taken_over_even_from_a_run_that_took_one_over(name):
    origin, heir, second_heir = stopped_at(111, name=name), stream_of(name), stream_of(name)
    assert heir.take_over({"position": RELEASED[name][1]}, 111)
    assert take(heir, 20) == take(origin, 20)
    assert second_heir.take_over({"position": heir.state_dict()["position"]}, 20)
    assert take(second_heir, 20) == take(origin, 20)


@pytest.mark.parametrize(
    "other",
    [
        {"limits": BatchLimits(sentences=64)},
        {"limits": BatchLimits(60, 8)},
        {"limits": BatchLimits(50)},
        {"seed": 2},
        {"name": "as written"},
        {"name": "shortest"},
        {"name": "easiest"},
        {"mixture": mixed(0.5)},
        {"mixture": mixed(0.05, 0.05)},
        {"mixture": mixed(max_length=12)},
    ],
)
def test_a_position_in_another_stream_is_refused(either_size, other):
    assert not stream_of(**other).take_over(stopped_at(111).state_dict(), 111)
    assert not stream_of(**other).take_over({"position": RELEASED["shuffled"][1]}, 111)


def test_the_start_of_a_pass_is_a_position_in_any_stream(either_size):
    origin, heir, same = stream_of(), *(stream_of(limits=BatchLimits(sentences=9)) for _ in "ab")
    next_pass(origin), next_pass(same)
    assert heir.take_over(origin.state_dict(), 80)
    assert next_pass(heir) == next_pass(same)


def test_a_curriculum_that_is_over_does_not_hinder_taking_over(either_size):
    origin, heir = stopped_at(222, name="shortest"), stream_of()
    assert heir.take_over(origin.state_dict(), 222)
    assert take(heir, 50) == take(origin, 50)


@every_order
def test_a_large_corpus_takes_less_than_a_byte_a_pair(large, monkeypatch, name):
    monkeypatch.setattr("nmt.data.subset.BLOCK", 4096)
    monkeypatch.setattr("nmt.data.complexity._TOKENS_AT_ONCE", 8192)
    monkeypatch.setattr("nmt.data.passes.interface.WINDOW", 8192)

    def peak_bytes(count):
        offsets = np.append(0, np.random.default_rng(0).integers(1, 4, count).cumsum())
        text = Sentences(np.arange(offsets[-1], dtype=np.uint16) % 999, offsets)
        tracemalloc.start()
        try:
            pairs = Pairs([BinarizedCorpus(text, text)])
            mixture = Mixture([(pairs.fitting(2), 1.5)])
            PairStream(pairs, mixture, BatchLimits(4000), 1, ORDERS[name]).advance()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(2_200_000) - peak_bytes(200_000) < 2_000_000
