import math

import numpy as np
import pytest
import torch

from nmt.data.batch import Batch, Example
from nmt.data.binarized import Sentences
from nmt.data.mixture import Mixture
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.data.stream import BatchLimits, PairStream
from nmt.data.subset import Subset
from nmt.errors import UserError
from nmt.models import chunked_loss
from nmt.models.chunked_loss import chunked_cross_entropy
from nmt.settings.model import Model
from nmt.settings.phases import Phase
from nmt.settings.training import Training
from nmt.settings.validation import Validation
from nmt.training.distributed.workers import Workers
from nmt.training.optimization.muon import Muon
from nmt.training.optimization.optimizers import Optimizer
from nmt.training.optimization.schedules import Schedule
from nmt.training.setup.recipe import Recipe
from nmt.training.update.gradients import Gradients
from nmt.training.update.micro_batches import MicroBatches
from nmt.training.update.objectives import CrossEntropy, Tally, without_dropout
from nmt.training.update.tasks import Task
from tests.toy import SWITCHES_ON, random_network


def test_the_loss_worked_out_on_paper():
    # The bias alone gives the probabilities 1/2, 1/4 and 1/4.
    bias, ln2 = torch.tensor([2.0, 1, 1]).log(), math.log(2)
    loss, nll, correct = chunked_cross_entropy(
        torch.zeros(2, 4),
        torch.zeros(3, 4),
        bias,
        torch.tensor([0, 1]),
        torch.tensor([1.0, 2]),
        0.3,
    )
    uniform = 5 / 3 * ln2
    assert float(loss) == pytest.approx(0.7 * ln2 + 0.3 * uniform + 2 * (1.4 * ln2 + 0.3 * uniform))
    assert nll.tolist() == pytest.approx([ln2, 2 * ln2])
    assert correct.tolist() == [True, False]


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_chunked_gradients_equal_the_plain_ones(monkeypatch, smoothing):
    monkeypatch.setitem(chunked_loss._SLICE, "cpu", 1)
    torch.manual_seed(0)
    inputs = [
        torch.randn(*s, dtype=torch.double, requires_grad=True) for s in ((600, 8), (30, 8), (30,))
    ]
    targets, scales = torch.randint(30, (600,)), torch.rand(600, dtype=torch.double)
    logits = torch.nn.functional.linear(*inputs)
    losses = torch.nn.functional.cross_entropy(
        logits, targets, reduction="none", label_smoothing=smoothing
    )
    plain, chunked = losses @ scales, chunked_cross_entropy(*inputs, targets, scales, smoothing)[0]
    torch.testing.assert_close(chunked, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(loss / 7, inputs) for loss in (chunked, plain))
    )


def some_pairs(count=9):
    rng = np.random.default_rng(0)
    return [[rng.integers(6, 12, rng.integers(1, 9)).tolist() for _ in "st"] for _ in range(count)]


def some_task(count=9, weight=1.0, objective=None):
    source, target = map(Sentences.of, zip(*some_pairs(count), strict=True))
    stream = PairStream(
        Pairs([BinarizedCorpus(source, target, weight)]),
        Mixture([(Subset(range(count)), 1)]),
        BatchLimits(1000),
        seed=1,
    )
    return Task(stream, objective or CrossEntropy(0.1))


def gradient(workers=Workers(), micro_batch_tokens=1000, precision="auto", overlap=False, **task):  # noqa: B008
    gradients = Gradients(random_network(), workers, micro_batch_tokens, precision, overlap=overlap)
    tally = gradients.compute([some_task(**task)], seed=1)
    return gradients.flat, Tally(*tally.tolist())


def test_a_halved_micro_batch_is_dropped_when_the_setting_changes():
    halved = MicroBatches(1000, Workers())
    halved.halve(Batch.of([Example([6] * 9, [7])] * 8))
    for setting, expected in ((1000, 40), (500, 500)):
        resumed = MicroBatches(setting, Workers())
        resumed.load_state_dict(halved.state_dict())
        assert resumed.tokens == expected


@pytest.mark.parametrize("micro_batch_tokens", [1000, 20, 1])
def test_an_update_is_the_weighted_loss_over_the_unweighted_tokens(micro_batch_tokens):
    network, loss, nll, tokens = random_network(), 0, 0, 0
    for source, target in some_pairs():  # one at a time, so without padding
        features = network(torch.tensor([[*source, 3]]), torch.tensor([[2, *target]]))[0]
        logits = torch.nn.functional.linear(features, *network.projection)
        gold = torch.tensor([*target, 3])
        loss += 2 * torch.nn.functional.cross_entropy(
            logits, gold, reduction="sum", label_smoothing=0.1
        )
        nll += torch.nn.functional.cross_entropy(logits, gold, reduction="sum").item()
        tokens += len(gold)
    expected = torch.cat(
        [g.flatten() for g in torch.autograd.grad(loss / tokens, network.parameters())]
    )
    flat, tally = gradient(micro_batch_tokens=micro_batch_tokens, weight=2.0)
    torch.testing.assert_close(flat, expected)
    assert (tally.tokens, tally.sentences) == (tokens, 9)
    assert tally.means()["perplexity"] == pytest.approx(math.exp(nll / tokens), rel=1e-5)


def test_out_of_memory_splits_the_batch_and_keeps_the_update():
    def tight(network, batch, room=25):
        loss, tally = CrossEntropy(0.1)(network, batch)
        if batch.target.numel() > room:
            loss.backward()  # leaves gradients behind, as a failure halfway would
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        return loss, tally

    torch.testing.assert_close(gradient(objective=tight)[0], gradient()[0])
    with pytest.raises(UserError, match="A single sentence pair does not fit"):
        gradient(objective=lambda network, batch: tight(network, batch, room=0))


def test_clipping_keeps_the_direction():
    gradients = Gradients(torch.nn.Linear(1, 1), Workers(), 1)
    gradients.flat[:] = torch.tensor([3.0, 4.0])
    assert [float(gradients.clip_(limit)) for limit in (0, 10, 1, 0)] == pytest.approx([5, 5, 5, 1])
    assert gradients.flat.tolist() == pytest.approx([0.6, 0.8])


def muon_movement(make):
    torch.manual_seed(0)
    matrices = [torch.nn.Parameter(torch.randn(*s)) for s in ((8, 24), (24, 8), (8, 24), (16, 16))]
    before, optimizer = torch.cat([m.detach().flatten() for m in matrices]), make(matrices)
    for _ in range(3):
        for matrix in matrices:
            matrix.grad = torch.randn_like(matrix)
        optimizer.step()
    return torch.cat([m.detach().flatten() for m in matrices]) - before


def test_muon_is_torchs_but_for_precision():
    ours = muon_movement(lambda m: Muon(m, 0.1, 0.05, Workers()))
    theirs = muon_movement(lambda m: torch.optim.Muon(m, 0.1, 0.05, adjust_lr_fn="match_rms_adamw"))
    assert (ours - theirs).norm() / theirs.norm() < 0.03


def test_schedules():
    linear, root, constant = (
        Schedule(name, 2.0, 4) for name in ("linear", "inverse_sqrt", "constant")
    )
    assert [linear.rate(*at) for at in ((1, 0), (4, 0.03), (41, 0.4), (71, 0.7))] == pytest.approx(
        [0.5, 2, 2, 1]
    )
    assert [root.rate(step, 0) for step in (2, 4, 16)] == pytest.approx([1, 2, 1])
    assert [constant.rate(step, 0.99) for step in (3, 400)] == pytest.approx([1.5, 2])


def recipe(tokens, **training):
    return Recipe(tokens, tokens, Model(), Training(**training), Validation())


def test_auto_follows_the_corpus_size():
    small, large = recipe(70_000), recipe(130_000_000)
    assert (small.choices["model.preset"].value, large.choices["model.preset"].value) == (
        "compact",
        "base",
    )
    assert small.caps.tokens < large.caps.tokens
    assert small.limit.epochs > large.limit.epochs
    assert small.architecture["dropout"] > large.architecture["dropout"]
    assert small.schedule.peak > large.schedule.peak


@pytest.mark.parametrize(
    ("model", "rules", "preset", "batch"),
    [
        ({}, 2, "compact", 1024),
        ({"encoder_layers": 6}, 2, "compact", 1024),
        ({}, 1, "tiny", 2048),
        ({"architecture": "recurrent"}, 2, "tiny", 2048),
        ({"width": 60, "heads": 4}, 2, "tiny", 2048),  # heads of 15 features cannot be rotated
    ],
)
def test_a_small_corpus_gets_the_compact_preset_where_that_fits(model, rules, preset, batch):
    found = Recipe(400_000, 400_000, Model(**model), Training(), Validation(), rules=rules)
    assert (found.choices["model.preset"].value, found.caps.tokens) == (preset, batch)


def test_a_compact_model_gets_less_dropout_unless_its_corpus_is_very_small():
    tiny = Recipe(450_000, 450_000, Model(preset="tiny"), Training(), Validation())
    found = (recipe(450_000), recipe(80_000), tiny)
    assert [one.architecture["dropout"] for one in found] == [0.2, 0.3, 0.26]


def test_a_fine_tuned_model_gets_the_batch_that_it_was_trained_with():
    first = recipe(400_000)
    tuned = Recipe(400_000, 400_000, Model(), Training(), Validation(), first.architecture)
    assert tuned.caps == first.caps


def test_a_floor_above_the_peak_is_refused():
    with pytest.raises(UserError, match=r"above the peak rate, 0\.005"):
        recipe(70_000, min_learning_rate=0.01)


@pytest.mark.parametrize(
    ("training", "first_phase", "missed"),
    [
        ({"warmup_steps": 10, "decay_start": 9}, 9, []),
        ({"warmup_steps": 11}, 9, ["the end of its warm-up"]),
        ({"decay_start": 10}, 10, ["its rate falls", "its last phase"]),
    ],
)
def test_what_a_run_ends_before_is_named(training, first_phase, missed):
    found = recipe(70_000, steps=10, **training).out_of_reach([Phase(steps=first_phase), Phase()])
    assert [what.partition(".")[0] for what in found] == missed


@pytest.mark.parametrize("name", ["linear", "cosine"])
@pytest.mark.parametrize("start", [None, 0, 30])
def test_the_last_useful_step_is_the_last_with_a_learning_rate(name, start):
    schedule = Schedule(name, 1.0, 10, start, 50)
    assert schedule.last_useful_step == max(n for n in range(1, 200) if schedule.rate(n, 0) > 0)
    assert Schedule(name, 1.0, 10, start, 50, floor=0.1).last_useful_step == math.inf


def test_a_given_value_is_kept_even_if_it_is_zero():
    given = Recipe(70_000, 70_000, Model(dropout=0), Training(warmup_steps=0), Validation())
    assert (given.architecture["dropout"], given.schedule.warmup_steps) == (0, 0)
    assert "model.dropout" not in given.choices


def test_a_run_that_can_be_extended_is_not_shaped_by_its_limit():
    short, long = (recipe(400_000, steps=steps, schedule="inverse_sqrt") for steps in (10, 10_000))
    assert short.choices == long.choices


def test_synthetic_data_changes_neither_the_model_nor_its_rate():
    plain, more = recipe(1_500_000), Recipe(1_500_000, 9_000_000, Model(), Training(), Validation())
    assert plain.architecture | {"dropout": 0} == more.architecture | {"dropout": 0}
    assert (plain.caps, plain.schedule) == (more.caps, more.schedule)


def test_muon_in_half_precision_moves_nearly_the_same():
    moved = muon_movement(lambda m: Muon(m, 0.1, 0.05, Workers()))
    rounded = muon_movement(lambda m: Muon(m, 0.1, 0.05, Workers(), torch.bfloat16))
    assert 0 < (rounded - moved).norm() / moved.norm() < 0.1


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (Schedule("cosine", 8, 0), [8, 4 + 8**0.5, 4, 4 - 8**0.5]),
        (Schedule("linear", 8, 0, decay_start=50), [8, 8, 8, 4]),
        (Schedule("linear", 8, 0, decay_start=25, decay_steps=40, floor=1), [8, 8, 3, 1]),
        (Schedule("step", 8, 0, decay_start=25, decay_steps=30), [8, 4, 4, 2]),
        (Schedule("step", 8, 0), [8, 8, 4, 1]),  # it drops at 40%, 52% and 64%
        (Schedule("inverse_sqrt", 8, 2, floor=2), [4, 8 / 13**0.5, 2, 2]),
    ],
)
def test_schedules_over_a_hundred_updates(schedule, rates):
    assert [schedule.rate(done + 1, done / 100) for done in (0, 25, 50, 75)] == pytest.approx(rates)


def test_clipping_by_value_follows_clipping_by_norm():
    gradients = Gradients(torch.nn.Linear(1, 1), Workers(), 1)
    gradients.flat[:] = torch.tensor([3.0, -4.0])
    gradients.clip_(1, 0.7)
    assert gradients.flat.tolist() == pytest.approx([0.6, -0.7])


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("sgd", lambda p: torch.optim.SGD(p, 0.1, momentum=0.5)),
        ("adam", lambda p: torch.optim.Adam(p, 0.1, betas=(0.9, 0.98))),
        ("adagrad", lambda p: torch.optim.Adagrad(p, 0.1)),
        ("adadelta", lambda p: torch.optim.Adadelta(p, 0.1)),
        ("rmsprop", lambda p: torch.optim.RMSprop(p, 0.1)),
    ],
)
def test_each_optimiser_is_torchs(name, make):
    one, other = random_network(), random_network()
    ours = Optimizer(one, name, 0.0, 0.5, Workers(), torch.float32)
    theirs = make(other.parameters())
    for _ in range(2):
        for p, q in zip(one.parameters(), other.parameters(), strict=True):
            p.grad = q.grad = torch.randn_like(p)
        ours.step(0.1)
        theirs.step()
    torch.testing.assert_close(one.state_dict(), other.state_dict())


@pytest.mark.parametrize("name", ["muon", "adamw"])
def test_only_the_hidden_matrices_decay(name):
    network = random_network()
    before = [p.detach().clone() for p in network.parameters()]
    for parameter in network.parameters():
        parameter.grad = torch.zeros_like(parameter)
    Optimizer(network, name, 0.5, 0.0, Workers(), torch.float32).step(0.2)
    for (part, now), was in zip(network.named_parameters(), before, strict=True):
        decays = now.dim() == 2 and "embedding" not in part
        torch.testing.assert_close(now.detach(), 0.9 * was if decays else was)


def test_the_embedding_rate_scales_the_steps_of_all_but_the_hidden_matrices():
    network = random_network()
    before = network.output_bias.detach().clone()
    for parameter in network.parameters():
        parameter.grad = torch.ones_like(parameter)
    Optimizer(network, "muon", 0.0, 0.0, Workers(), torch.float32, embedding_rate=3).step(0.01)
    # Adam's first step is as long as its learning rate.
    torch.testing.assert_close(network.output_bias.detach(), before - 0.03)


@pytest.mark.parametrize(
    ("model", "switches", "rate"),
    [
        ({"preset": "tiny"}, {}, 0.6),
        ({"preset": "tiny", "query_key_norm": True}, {"query_key_norm": True}, 3),
        ({"preset": "compact"}, SWITCHES_ON, 3),
        (
            {"preset": "compact", "query_key_norm": False},
            SWITCHES_ON | {"query_key_norm": False},
            0.6,
        ),
    ],
)
def test_a_preset_has_its_own_switches_unless_they_are_set(model, switches, rate):
    found = Recipe(70_000, 70_000, Model(**model), Training(), Validation())
    assert {k: v for k, v in found.architecture.items() if k in SWITCHES_ON} == switches
    assert found.embedding_rate == rate


def test_without_dropout_reaches_a_module_that_calls_the_function_but_not_an_rnn():
    attention, rnn = torch.nn.MultiheadAttention(4, 1, dropout=0.5), torch.nn.LSTM(4, 4)
    x = torch.randn(5, 4)
    with without_dropout(torch.nn.ModuleList([attention, rnn])):
        assert torch.equal(attention(x, x, x)[0], attention(x, x, x)[0]) and rnn.training
    assert attention.training
