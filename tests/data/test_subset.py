"""Subsets and permutations, against plain arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.data.permutation import Permutation
from nmt.data.subset import Subset


@pytest.mark.parametrize("density", [0, 0.0001, 0.5, 0.999, 1])
@pytest.mark.parametrize("rows", [range(5, 5), range(3, 260), range(1001, 140_000)])
def test_a_subset_agrees_with_an_array(rows, density):
    kept = np.random.default_rng(0).random(rows.stop) < density
    subset = Subset(rows, lambda block: kept[block.start : block.stop])
    expected = np.flatnonzero(kept[rows.start :]) + rows.start
    ranks = np.random.default_rng(1).permutation(len(expected))
    assert np.array_equal(subset.at(ranks), expected[ranks])
    assert np.array_equal(subset.numbers(), expected)
    some = expected[(expected >= 77) & (expected < 70_003)]
    assert np.array_equal(subset.numbers(range(77, 70_003)), some)
    odd = subset.where(lambda block: np.array(block) % 2 == 1)
    assert np.array_equal(odd.numbers(), expected[expected % 2 == 1])


def test_numbers_may_pass_32_bits():
    subset = Subset(range(2**32 - 2, 2**32 + 2), lambda block: np.array([0, 1, 0, 1], bool))
    assert subset.numbers().tolist() == subset.at(np.arange(2)).tolist() == [2**32 - 1, 2**32 + 1]


def test_a_sample_has_its_size_and_favours_no_member(monkeypatch):
    monkeypatch.setattr("nmt.data.subset.BLOCK", 256)
    members, rng = Subset(range(800), lambda b: np.array(b) % 40 == 0), np.random.default_rng(0)
    samples = np.array([members.sample(3, rng).numbers() for _ in range(1000)])
    numbers, counts = np.unique(samples, return_counts=True)
    assert samples.shape == (1000, 3) and np.array_equal(numbers, members.numbers())
    assert counts == pytest.approx(150, abs=40)  # the standard deviation is 11


@given(st.integers(1, 3000), st.integers(0, 9))
def test_a_permutation_has_every_number_once(size, seed):
    numbers = Permutation(size, np.random.default_rng(seed))[np.arange(size)]
    assert np.array_equal(np.sort(numbers), np.arange(size))


@pytest.mark.parametrize("size", [10**6, 10**9 + 7, 10**10])
def test_a_window_of_a_permutation_looks_like_independent_draws(size):
    first, second = (
        Permutation(size, np.random.default_rng([1, number]))[np.arange(100_000)]
        for number in (0, 1)
    )
    side = int(size**0.5) + 1  # numbers this far apart share a column of the network's square
    neighbours = [(first[:-gap], first[gap:]) for gap in (1, 2, min(side, 30_000))]
    for a, b in [*neighbours, (first, second)]:
        for cells in (a * 32 // size * 32 + b * 32 // size, a % 32 * 32 + b % 32):
            counts = np.bincount(cells, minlength=1024)
            chi_square = ((counts - counts.mean()) ** 2 / counts.mean()).sum()
            assert chi_square == pytest.approx(1023, abs=200)  # the standard deviation is 45
