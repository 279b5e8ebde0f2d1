from collections import Counter
from itertools import product

import pytest
import torch

from nmt.data.batch import pad
from nmt.decoding.beam import beam_search, fast_topk
from nmt.decoding.constraints import Constraints
from nmt.decoding.search import Search
from nmt.errors import UserError
from nmt.settings.decoding import Decoding
from nmt.text.vocabulary import BOS, EOS
from tests.toy import random_network

BANNED = [0, 1, 2, 4, 5]
SOURCES = [[6, 7, 8, 8, 6, 7, 7], [8], [7, 6, 6], [6, 8]]


@torch.no_grad()
def log_probs(network, source, ids):
    """[len(ids) + 1, V], by teacher forcing: no cache and no batch."""
    features = network(pad([source]), torch.tensor([[BOS, *ids]]))[0]
    return torch.nn.functional.linear(features, *network.projection).log_softmax(-1)


def total(network, source, ids):
    return sum(
        float(row[i]) for row, i in zip(log_probs(network, source, ids), [*ids, EOS], strict=True)
    )


def search(network, sources, n=1, seed=1, first=1, precision="auto", **settings):
    views = {line: [source] for line, source in enumerate(sources, first)}
    found = Search([network], [1.0], BANNED, Decoding(**settings), seed, precision)(views, n)
    return list(found.values())


@pytest.mark.parametrize("penalty", [0.0, 0.6, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_what_trying_everything_does(penalty, seed):
    network, source = random_network(9, seed), [6, 7]
    everything = [list(ids) for n in (1, 2, 3) for ids in product([6, 7, 8], repeat=n)]
    scores = {tuple(i): total(network, source, i) / (len(i) + 1) ** penalty for i in everything}
    limits = {"max_length_ratio": 0.9, "max_length_margin": 2}  # ⌊0.9 × 2 + 2⌋ = 3
    (found,) = search(network, [source], 39, beam=64, length_penalty=penalty, **limits)
    assert [tuple(h.ids) for h in found] == sorted(scores, key=scores.get, reverse=True)
    assert [h.score(penalty) for h in found] == pytest.approx(
        sorted(scores.values())[::-1], abs=1e-4
    )


def test_poor_hypotheses_that_end_early_do_not_end_the_search():
    class Scripted:
        """Token 6 nearly always, for four steps. The runner-up is always to end."""

        steps = 0

        def step(self, tokens):
            self.steps += 1
            row = torch.full((9,), -20.0)
            row[6], row[EOS] = (-0.1, -5.0) if self.steps <= 4 else (-5.0, -0.1)
            return row.repeat(*tokens.shape, 1)

        def keep(self, sentences, parents):
            pass

    constraints = Constraints(banned=torch.tensor(BANNED), max_lengths=[20])
    (found,) = beam_search(Scripted(), constraints, beam=2, length_penalty=1.0)
    assert max(found, key=lambda hypothesis: hypothesis.score(1.0)).ids == [6] * 4


@pytest.mark.parametrize("seed", range(4))
def test_greedy_takes_the_likeliest_token_each_time(seed):
    network = random_network(9, seed)
    for source, (found,) in zip(SOURCES, search(network, SOURCES, method="greedy"), strict=True):
        ids = []
        while len(ids) < 2 * len(source) + 10:
            row = log_probs(network, source, ids)[-1]
            word = max([6, 7, 8, EOS] if ids else [6, 7, 8], key=lambda i: row[i])
            if word == EOS:
                break
            ids.append(word)
        assert found.ids == ids


@pytest.mark.parametrize("method", ["beam", "sampling", "top_k"])
def test_a_result_does_not_depend_on_its_batch_and_has_its_true_score(method):
    network = random_network(9)
    together = search(network, SOURCES, 3, method=method)
    for line, (source, found) in enumerate(zip(SOURCES, together, strict=True), 1):
        (alone,) = search(network, [source], 3, first=line, method=method)
        assert [h.ids for h in found] == [h.ids for h in alone]
        expected = [total(network, source, h.ids) for h in found]
        assert [h.log_probability for h in found] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("top_k", "temperature"), [(None, 1.0), (None, 3.0), (2, 2.0)])
def test_samples_follow_the_models_distribution(top_k, temperature):
    network, allowed = random_network(9), [6, 7, 8]
    row = log_probs(network, [6], [])[0]
    allowed = sorted(allowed, key=lambda i: -row[i])[:top_k]
    expected = dict(zip(allowed, (row[allowed] / temperature).softmax(0).tolist(), strict=True))
    settings = {"method": "top_k", "top_k": top_k} if top_k else {"method": "sampling"}
    (found,) = search(
        network,
        [[6]],
        4000,
        temperature=temperature,
        max_length_ratio=0,
        max_length_margin=1,
        **settings,
    )
    shares = {word: n / 4000 for word, n in Counter(h.ids[0] for h in found).items()}
    assert shares == pytest.approx(expected, abs=0.025)


def test_the_seed_and_the_line_change_the_samples():
    network = random_network(9)
    one, two = (search(network, SOURCES, 3, seed, method="sampling") for seed in (1, 2))
    first, repeated = search(network, [SOURCES[0]] * 2, 3, method="sampling")
    assert one != two
    assert [h.ids for h in first] != [h.ids for h in repeated]


def test_out_of_memory_splits_the_batch(monkeypatch):
    network = random_network(9)
    expected, start, room = search(network, SOURCES), network.start, 8

    def tight(source, hypotheses):
        if source.numel() > room:
            raise torch.OutOfMemoryError
        return start(source, hypotheses)

    monkeypatch.setattr(network, "start", tight)
    assert [h.ids for (h,) in search(network, SOURCES)] == [h.ids for (h,) in expected]
    room = 3
    with pytest.raises(UserError, match="One sentence does not fit"):
        search(network, SOURCES)


@pytest.mark.parametrize("method", ["beam", "sampling"])
def test_search_works_in_the_gpus_mixed_precision(method):
    network = random_network(9)
    results = search(network, SOURCES, method=method, precision="bfloat16")
    for source, (found,) in zip(SOURCES, results, strict=True):
        assert found.log_probability == pytest.approx(total(network, source, found.ids), rel=0.1)


@pytest.mark.parametrize("size", [3, 1536, 1599, 8001])
def test_the_likeliest_tokens_are_torchs(size):
    log_probs = torch.randn(40, 5, size, generator=torch.Generator().manual_seed(size))
    log_probs[0, :, -3:] += 10  # past the last whole block
    log_probs[1, :, 64:80] += 10  # all in one block
    torch.testing.assert_close(fast_topk(log_probs, 6), tuple(log_probs.topk(min(6, size))))


@pytest.mark.parametrize("method", ["beam", "sampling"])
def test_batches_side_by_side_give_what_one_thread_does(method):
    search = Search(
        [random_network()], [1.0], BANNED, Decoding(method=method, batch_tokens=20), 1, "auto"
    )
    sources = {i: [source] for i, source in enumerate(SOURCES * 3)}
    alone = search(sources, 2)
    torch.set_num_threads(2)
    try:
        assert search(sources, 2) == alone
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
