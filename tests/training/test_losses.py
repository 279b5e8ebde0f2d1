"""Each objective against a plain reference."""

from dataclasses import replace

import pytest
import torch
from torch.nn.functional import cross_entropy, kl_div, linear

from nmt.data.batch import Batch, Example
from nmt.decoding.hypotheses import Hypothesis
from nmt.decoding.search import Search
from nmt.models import chunked_loss
from nmt.models.ensemble import Ensemble
from nmt.text.vocabulary import BACKTRANSLATED, EOS, PAD, TO_TARGET
from nmt.training.methods.distillation import DistillationTerm
from nmt.training.methods.rdrop import RDropTerm
from nmt.training.methods.reinforce import PolicyGradient
from nmt.training.methods.sampled_softmax import SampledCrossEntropy, chances_of
from nmt.training.methods.scheduled_sampling import ScheduledSamplingObjective
from nmt.training.methods.word_noise import WordNoiseObjective
from nmt.training.update.objectives import CrossEntropy, features_of
from tests.decoding.test_translator import word_model
from tests.toy import random_network

BATCH = Batch.of([Example([32, 33, 34], [34, 32], 2.0), Example([33], [32, 33, 33, 34], 0.5)])
SCALES = (BATCH.target != PAD) * BATCH.weights[:, None]


@pytest.fixture(autouse=True)
def several_slices(monkeypatch):
    monkeypatch.setattr(
        chunked_loss, "_slices", lambda n, *_: [slice(i, i + 4) for i in range(0, n, 4)]
    )


def logits(network, batch=BATCH, passes=1):
    """Packed as in training, so that dropout draws the same masks."""
    features, packing = features_of(network, batch, passes)
    return linear(packing.unpack(features), *network.projection)


def smoothed(scores, smoothing=0.1):
    return cross_entropy(scores.mT, BATCH.target, reduction="none", label_smoothing=smoothing)


def assert_same(network, objective, reference, batch=BATCH):
    """In value and in gradient, with the same dropout."""
    found = []
    for loss_of in (lambda: objective(network, batch)[0], reference):
        torch.manual_seed(0)
        loss = loss_of()
        found.append((loss, torch.autograd.grad(loss, list(network.parameters()))))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_rdrop_adds_the_symmetric_kl_to_the_mean_of_two_passes():
    network = random_network(35, dropout=0.3).train()

    def reference():
        one, other = logits(network, passes=2).log_softmax(-1).chunk(2)
        kl = sum(
            kl_div(p, q, log_target=True, reduction="none").sum(-1)
            for p, q in ((one, other), (other, one))
        )
        assert kl.min() > 0
        return (((smoothed(one) + smoothed(other)) / 2 + 3 * kl / 2) * SCALES).sum()

    assert_same(network, CrossEntropy(0.1, [RDropTerm(3)]), reference)


def teaching(top_k=3, share=0.3):
    teachers = [word_model(seed=seed) for seed in (1, 2)]
    return DistillationTerm(Ensemble(teachers, [0.75, 0.25], teachers[0].decoding), top_k, share)


def test_distillation_learns_the_renormalised_top_of_the_teachers_mean():
    network, term = random_network(35), teaching()

    def reference():
        first, second = (logits(t.network).softmax(-1).detach() for t in term.teachers.members)
        mean = 0.75 * first + 0.25 * second
        top = mean * (mean >= mean.topk(3).values[..., -1:])
        soft = -(top / top.sum(-1, keepdim=True) * logits(network).log_softmax(-1)).sum(-1)
        return ((0.3 * soft + 0.7 * smoothed(logits(network))) * SCALES).sum()

    assert_same(network, CrossEntropy(0.1, [term]), reference)
    with_teachers, plain = (CrossEntropy(0.1, terms)(network, BATCH)[1] for terms in ([term], []))
    torch.testing.assert_close(with_teachers[1:], plain[1:])  # perplexity is the student's own


def test_teachers_see_neither_the_students_tags_nor_its_guesses():
    sources = [TO_TARGET, BACKTRANSLATED, 32, 33, 34], [TO_TARGET, 33]
    tagged = replace(
        BATCH, source=Batch.of([Example(s, [0]) for s in sources]).source, fed=BATCH.target.flip(1)
    )
    log_probs = torch.randn(1, 10, 35)
    torch.testing.assert_close(
        *(teaching().prepare(b)(log_probs, slice(0, 10)) for b in (BATCH, tagged))
    )


def test_scheduled_sampling_feeds_the_models_own_likeliest_tokens():
    network = random_network(35)
    own = replace(BATCH, fed=logits(network).argmax(-1))
    assert not own.prefix.equal(BATCH.prefix)
    objective = ScheduledSamplingObjective(CrossEntropy(0.1), 1.0)
    assert_same(network, objective, lambda: (smoothed(logits(network, own)) * SCALES).sum())

    many = Batch.of([Example([32], [EOS] * 99)] * 20)
    fed = ScheduledSamplingObjective(lambda _, batch: batch.fed, 0.25)(network, many)
    wrong = logits(network, many).argmax(-1) != EOS
    assert (fed != EOS)[wrong].float().mean() == pytest.approx(0.25, abs=0.04)


def test_a_pass_without_gradient_leaves_half_precision_weights_theirs():
    network = random_network(35)
    with torch.autocast("cpu", torch.bfloat16):
        loss, _ = ScheduledSamplingObjective(CrossEntropy(0.1, [teaching(), RDropTerm(1)]), 0.5)(
            network, BATCH
        )
    loss.backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


def test_word_noise_multiplies_the_previous_words_in_training_alone():
    network, ones = random_network(35), torch.ones(100, 100)
    noise = WordNoiseObjective(lambda n, _: n.previous_words(ones * 2), 0.3)(network, BATCH) / 2
    assert (noise.mean(), noise.std()) == pytest.approx((1, 0.3), abs=0.01)
    assert network.previous_words(ones).equal(ones)
    assert (
        WordNoiseObjective(CrossEntropy(), 0.3)(network, BATCH)[0]
        != CrossEntropy()(network, BATCH)[0]
    )


def test_reinforce_makes_the_better_samples_likelier(monkeypatch):
    model, network = word_model(), random_network(35, dropout=0.5)
    samples, rewards = [[32], [33, 34], [34]], {"x": 90, "y z": 30, "z": 0}
    monkeypatch.setattr(Search, "__call__", lambda *_: {0: [Hypothesis(s, 0) for s in samples]})
    objective = PolicyGradient(model.text.target, lambda line, _: rewards[line], 3)
    batch = Batch.of([Example([32, 33], [32], 2.0)])

    def log_p(ids):
        one = Batch.of([Example([32, 33], ids)])
        return -cross_entropy(logits(network.eval(), one)[0], one.target[0], reduction="sum")

    def reference():  # the baselines are 0.15, 0.45 and 0.6
        return (
            -2 * (0.75 * log_p(samples[0]) - 0.15 * log_p(samples[1]) - 0.6 * log_p(samples[2])) / 3
        )

    assert_same(network.train(), objective, reference, batch)
    before = log_p(samples[0]) - log_p(samples[2])
    loss, tally = objective(network, batch)
    loss.backward()
    torch.optim.SGD(network.parameters(), 0.01).step()
    assert log_p(samples[0]) - log_p(samples[2]) > before
    assert tally[-2:].tolist() == pytest.approx([120, 3])


def test_a_sampled_softmax_that_draws_every_token_is_the_cross_entropy():
    network = random_network(35, dropout=0.3).train()
    objective = SampledCrossEntropy(0.1, chances=torch.ones(35))
    assert_same(network, objective, lambda: (smoothed(logits(network)) * SCALES).sum())


def test_rdrop_over_candidates_is_rdrop_with_the_other_tokens_ruled_out():
    network, terms = random_network(35, dropout=0.3).train(), [RDropTerm(2.0)]
    drawn = torch.arange(35) % 3 == 0
    candidate = drawn.index_fill(0, BATCH.target.flatten(), True)

    def reference():
        one, other = logits(network, passes=2)[..., candidate].log_softmax(-1).chunk(2)
        gold = (candidate.cumsum(0) - 1)[BATCH.target]
        nll = -((one + other) / 2).gather(2, gold[..., None])[..., 0]
        return ((nll + ((one.exp() - other.exp()) * (one - other)).sum(-1)) * SCALES).sum()

    assert_same(network, SampledCrossEntropy(0.0, terms, chances=drawn.float()), reference)


def test_a_sampled_softmax_estimates_the_denominator_without_bias():
    """For one position, exp(loss) is the denominator over the target's own term."""
    network, batch = random_network(35).eval(), Batch.of([Example([32, 33], [])])
    objective = SampledCrossEntropy(chances=chances_of(torch.arange(35), 12))
    torch.manual_seed(0)
    with torch.no_grad():
        exact = CrossEntropy()(network, batch)[0].exp()
        estimates = torch.stack([objective(network, batch)[0] for _ in range(400)]).exp()
    assert estimates.std() > exact / 20
    assert abs(estimates.mean() - exact) < 3 * estimates.std() / 400**0.5


def test_chances_follow_the_flattened_counts_and_stop_at_one():
    # The weights, (count + 1) ** 0.75, are 1, 8, 27 and 1,000.
    counts = torch.tensor([0, 15, 80, 9999])
    assert chances_of(counts, 2).tolist() == pytest.approx([1 / 36, 8 / 36, 27 / 36, 1])
    assert chances_of(counts, 3).tolist() == pytest.approx([1 / 9, 8 / 9, 1, 1])
    assert chances_of(counts, 50).tolist() == [1, 1, 1, 1]
