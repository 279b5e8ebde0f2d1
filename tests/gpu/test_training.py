"""The GPU's path: half precision, compilation, and updates that never wait for the device.

Most tests run on the CPU too.
"""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.nn.functional import cross_entropy, linear

from nmt.data.batch import Batch, Example, batches, lengths_of
from nmt.data.binarized import Sentences
from nmt.data.mixture import Mixture
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.data.stream import BatchLimits, PairStream
from nmt.data.subset import Subset
from nmt.models.chunked_loss import chunked_cross_entropy
from nmt.models.projection import aligned
from nmt.precision import training_precision
from nmt.settings.decoding import Decoding
from nmt.settings.loading import merge
from nmt.settings.model import Model
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.loop import Trainer
from nmt.training.run import train
from nmt.training.update.gradients import Gradients
from nmt.training.update.loss_scale import LossScale
from nmt.training.update.objectives import CrossEntropy
from nmt.training.update.tasks import Task
from tests.gpu.conftest import PRETENDING
from tests.toy import random_network
from tests.training.runs import outcome


@pytest.fixture
def workers(device):
    return Workers(device=device)


@pytest.fixture
def compiler_workers(device):
    """The compiler cannot see through a pretend GPU."""
    if PRETENDING:
        pytest.skip("a pretend GPU cannot compile")
    torch.compiler.reset()
    return Workers(device=device)


def task(count=200, tokens=300):
    rng = np.random.default_rng(0)
    source, target = (
        Sentences.of([rng.integers(6, 12, rng.integers(1, 40)).tolist() for _ in range(count)])
        for _ in "st"
    )
    stream = PairStream(
        Pairs([BinarizedCorpus(source, target)]),
        Mixture([(Subset(range(count)), 1)]),
        BatchLimits(tokens),
        seed=1,
    )
    return Task(stream, CrossEntropy(0.1))


def gradient(workers, **options):
    gradients = Gradients(random_network(width=32).to(workers.device), workers, 1000, **options)
    gradients.compute([task()], seed=1)
    return gradients, gradients.clip_(0)


def distance(found, exact):
    return float((found.flat - exact.flat).norm() / exact.flat.norm())


@pytest.mark.parametrize(("precision", "tolerance"), [("bfloat16", 0.1), ("float16", 0.03)])
def test_half_precision_gives_nearly_the_same_gradient(workers, precision, tolerance):
    (exact, norm), (half, half_norm) = (
        gradient(workers, precision=p) for p in ("float32", precision)
    )
    assert 0 < distance(half, exact) < tolerance
    assert float(half_norm) == pytest.approx(float(norm), rel=tolerance)


def test_a_cpus_shortcuts_give_the_gradient_of_a_gpus_branches(monkeypatch):
    own, _ = gradient(Workers())
    for module in ("attention_kernels", "chunked_loss", "dropout"):
        monkeypatch.setattr(f"nmt.models.{module}.is_eager_cpu", lambda _: False)
    assert distance(gradient(Workers())[0], own) < 1e-5
    assert distance(gradient(Workers(), precision="bfloat16")[0], own) < 0.1


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("model", "methods"),
    [
        ({"preset": "compact"}, {}),
        ({"architecture": "recurrent"}, {}),
        ({"architecture": "recurrent", "cell": "gru"}, {"word_noise": 1e-6}),
        ({"characters": "lstm"}, {}),
        ({"characters": "cnn"}, {"reinforce": {"cross_entropy": 1}}),
    ],
)
def test_every_family_trains_alike_in_bfloat16(workers, prepared, tmp_path, model, methods):
    if PRETENDING:
        pytest.skip("the CPU's run of this test computes the same")
    losses = []
    for precision in ("float32", "bfloat16"):
        training = {"steps": 5, "precision": precision, "batch_tokens": 100}
        spec = prepared.spec(tmp_path / precision, training=training, methods=methods)
        spec = spec.model_copy(update={"model": Model(width=32, dropout=0.0, **model)})
        train(spec, workers, StopRequests())
        losses.append(outcome(spec).curves["train/loss", 4])
    tolerance = 0.15 if "reinforce" in methods else 0.03  # rounding changes REINFORCE's samples
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=tolerance)


@pytest.mark.parametrize(
    ("given", "native", "width", "chosen"),
    [
        ("auto", True, 128, "bfloat16"),
        ("auto", True, 64, "float32"),
        ("auto", False, 512, "float32"),
        ("float32", True, 512, "float32"),
    ],
)
def test_a_cpu_trains_in_bfloat16_only_where_that_pays(monkeypatch, given, native, width, chosen):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": native})
    assert training_precision(given, torch.device("cpu"), width) == chosen


def test_an_overflow_in_float16_costs_one_gradient_and_halves_the_scale(workers):
    gradients, _ = gradient(workers, precision="float16")
    gradients.scale.factor.fill_(2.0**40)
    gradients.compute([task()], seed=1)
    assert not gradients.flat.isfinite().all()
    assert float(gradients.clip_(1.0)) == 0
    assert not gradients.flat.any()
    assert float(gradients.scale.factor) == 2.0**39


def test_the_loss_scale_follows_torchs(workers, monkeypatch):
    monkeypatch.setattr("nmt.training.update.loss_scale._GROWTH_INTERVAL", 3)
    ours = LossScale(True, workers.device)
    theirs = torch.amp.GradScaler(workers.device.type, float(ours.factor), growth_interval=3)
    weight = torch.nn.Parameter(torch.ones(1, device=workers.device))
    optimizer = torch.optim.SGD([weight], 0.0)
    for finite in np.random.default_rng(0).random(60) < 0.75:
        optimizer.zero_grad()
        theirs.scale(weight.sum() * (1 if finite else torch.inf)).backward()
        theirs.step(optimizer)
        theirs.update()
        ours.update(torch.tensor(finite, device=workers.device))
        assert float(ours.factor) == theirs.get_scale()


def test_compiled_once_for_batches_of_every_shape(compiler_workers):
    workers = compiler_workers
    # On a CPU, tracing shows what is recompiled, and generating C++ would only add minutes.
    compiler = CompileCounterWithBackend("inductor" if workers.device.type == "cuda" else "eager")
    network = random_network(width=32, dropout=0.1).to(workers.device).train()
    gradients, work = Gradients(network, workers, 1000, compiled=True), task()
    shapes = set()
    with torch.compiler.set_stance(force_backend=compiler):
        while work.stream.epochs < 1:
            shapes |= {
                (*b.source.shape, *b.target.shape)
                for b in batches(work.stream.examples(0, 1), 1000)
            }
            gradients.compute([work], seed=1)
            work.stream.advance()
    assert len(shapes) > 10
    assert compiler.frame_count == 3  # the two kinds of layer, and the loss


def test_only_a_compiler_that_nobody_asked_for_may_fail(caplog):
    def broken(graph, inputs):
        raise RuntimeError("no g++")

    torch.compiler.reset()
    with torch.compiler.set_stance(force_backend=broken):
        fallen_back, _ = gradient(Workers(), compiled=True, may_fall_back=True)
        assert distance(fallen_back, gradient(Workers())[0]) == 0
        assert "Compiling failed" in caplog.text
        with pytest.raises(RuntimeError, match="no g"):
            gradient(Workers(), compiled=True)


@pytest.mark.slow
def test_the_compiler_changes_only_the_rounding(compiler_workers):
    workers = compiler_workers
    exact, eager = (gradient(workers, precision=p)[0] for p in ("float32", "auto"))
    compiled, _ = gradient(workers, compiled=True)
    assert distance(compiled, exact) < 1e-3 + 2 * distance(eager, exact)


RECURRENT = {"architecture": "recurrent", "feed_forward": None}
# Each of these takes other branches. The first group draws no random numbers on the device.
DETERMINISTIC = {
    "transformer": {"validation": {"every": 1, "average_last": 2}},
    "lstm": {"model": RECURRENT},
    "gru": {"model": RECURRENT | {"cell": "gru", "attention": "normed_additive"}},
    "cnn": {"model": {"characters": "cnn", "reverse_source": True, "source_eos": False}},
    "adamw": {"training": {"optimizer": "adamw"}, "methods": {"moving_average": True}},
    "sgd": {"training": {"optimizer": "sgd"}, "methods": {"rdrop": True, "denoising": True}},
    "teacher": {"methods": {"distillation": {"teachers": ["x"]}}, "teachers": ["TRAINED"]},
    "combined": {"members": [{"folder": "TRAINED"}] * 2, "combination": {"method": "gated"}},
}
RANDOM = {
    "float16": {"model": {"dropout": 0.1}, "training": {"precision": "float16"}},
    "bfloat16": {"methods": {"scheduled_sampling": True, "word_noise": True}},
}
SEARCHING = {
    "reinforce": {"methods": {"reinforce": True}},
    "online": {
        "methods": {"online_backtranslation": {"monolingual": ["m"], "after": 0}},
        "monolingual": {"online_backtranslation.target": ["BINARIZED"]},
    },
}


@pytest.mark.parametrize("case", DETERMINISTIC | RANDOM | SEARCHING)
def test_a_training_agrees_with_the_cpus_and_its_updates_never_wait(
    prepared, model_folder, gpu, waits, tmp_path, monkeypatch, case
):
    changes = json.dumps((DETERMINISTIC | RANDOM | SEARCHING)[case])
    changes = changes.replace("TRAINED", str(model_folder))
    changes = json.loads(changes.replace("BINARIZED", str(prepared.binarized)))
    training = {"steps": 3, "batch_tokens": 60, "log_every": 1, "learning_rate": 0.001}
    training |= {"precision": "float32"} if case in DETERMINISTIC else {}
    common = {"model": {"dropout": 0.0}, "training": training}
    update, waited = Trainer._update, []

    def watched(trainer):
        with waits() as found:
            result = update(trainer)
        waited.extend(found if result.step > 1 else [])  # the first sets up the optimiser
        return result

    monkeypatch.setattr(Trainer, "_update", watched)
    brief = partial(Decoding, max_length_ratio=0.0, max_length_margin=2)
    monkeypatch.setattr("nmt.training.setup.origins.Decoding", brief)
    monkeypatch.setattr("nmt.training.methods.reinforce._SAMPLING", brief(method="sampling"))
    curves = []
    for device in (torch.device("cpu"), gpu):
        spec = prepared.spec(tmp_path / device.type, **merge(common, changes))
        train(spec, Workers(device=device), StopRequests())
        found = outcome(spec).curves
        curves.append([found[name, 3] for name in ("train/loss", "validation/loss")])
    assert curves[1] == pytest.approx(curves[0], rel=1e-4 if case in DETERMINISTIC else 0.1)
    assert bool(waited) == (case in SEARCHING), waited


def test_a_gpus_padded_vocabulary_changes_neither_loss_nor_gradient(gpu):
    torch.manual_seed(0)
    inputs, targets = [torch.randn(s) for s in ((9, 8), (70, 8), (70,))], torch.randint(70, (9,))
    expected = [x.clone().requires_grad_() for x in inputs]
    found = [x.to(gpu).requires_grad_() for x in inputs]
    assert [len(x) for x in aligned(*found[1:])] == [128, 128]
    plain = cross_entropy(linear(*expected), targets, reduction="sum", label_smoothing=0.1)
    loss, *_ = chunked_cross_entropy(*found, targets.to(gpu), torch.ones(9, device=gpu), 0.1)
    torch.testing.assert_close(
        [x.cpu() for x in (loss, *torch.autograd.grad(loss, found))],
        [plain, *torch.autograd.grad(plain, expected)],
    )


def test_a_batch_keeps_all_its_parts_and_its_lengths_on_a_gpu(gpu):
    batch = Batch.of([Example([6, 7], [8], 2.0), Example([9], [6, 7, 8])])
    moved = replace(batch, fed=batch.target.flip(0)).to(gpu)
    assert moved.fed.is_cuda and moved.fed.tolist() == batch.target.flip(0).tolist()
    assert [side.tolist() for side in lengths_of(replace(moved, fed=None))] == [[3, 2], [2, 4]]
    # A method may change the sentences, after which the lengths would be wrong.
    assert lengths_of(replace(moved, source=moved.source.flip(0))) is None
    moved.target[1, 2:] = 0
    assert lengths_of(moved) is None


def test_running_out_of_real_memory_halves_the_micro_batches(real_gpu):
    network, work = random_network(width=256).to(real_gpu), task(4000, tokens=80_000)
    whole = Gradients(network, Workers(device=real_gpu), 200_000)
    torch.cuda.reset_peak_memory_stats()
    whole.compute([work], seed=1)
    room = torch.cuda.max_memory_allocated() / 2 / torch.cuda.mem_get_info()[1]
    split = Gradients(network, Workers(device=real_gpu), 200_000)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(room)
    try:
        split.compute([work], seed=1)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert split.micro_batches.tokens < 50_000
    assert distance(split, whole) < 0.02


def test_the_overlapped_exchange_through_nccl(real_gpu, tmp_path, waits, monkeypatch):
    """One GPU allows a group of one only. That still has NCCL's streams and its hooks."""
    monkeypatch.setattr("nmt.training.distributed.exchange._BUCKET", 1000)
    for name, value in {"RANK": "0", "WORLD_SIZE": "1"}.items():
        monkeypatch.setenv(name, value)
    for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        monkeypatch.setenv(name, "lo")
    Workers.join(f"file://{tmp_path}/meeting", real_gpu)
    try:
        pair = Workers(0, 2, real_gpu)  # whose second worker adds nothing
        plain, overlapped = (gradient(pair, overlap=overlap)[0] for overlap in (False, True))
        assert distance(overlapped, plain) < 0.004  # the rounding of bfloat16
        with waits() as found:
            overlapped.compute([task()], seed=1)
        assert not found
    finally:
        torch.distributed.destroy_process_group()


def test_bfloat16_resumes_exactly_on_a_cpu(prepared, tmp_path):
    training = {"steps": 6, "precision": "bfloat16", "batch_tokens": 100}
    whole, broken = (prepared.spec(tmp_path / n, training=training) for n in ("whole", "broken"))
    train(whole, Workers(), StopRequests())
    with pytest.raises(Paused):
        train(broken, Workers(), StopRequests(deadline=1.0))
    train(broken, Workers(), StopRequests())
    assert outcome(broken).curves == outcome(whole).curves


def test_float16_resumes_with_its_scale(workers, prepared, tmp_path, monkeypatch):
    monkeypatch.setattr("nmt.training.update.loss_scale._START", 2.0**26)  # so that it has to fall
    training = {"steps": 10, "precision": "float16", "compile": False, "batch_tokens": 100}
    whole, broken = (prepared.spec(tmp_path / n, training=training) for n in ("whole", "broken"))
    train(whole, workers, StopRequests())
    for _ in range(3):
        with pytest.raises(Paused):
            train(broken, workers, StopRequests(deadline=1.0))
    train(broken, workers, StopRequests())
    expected, found = outcome(whole).curves, outcome(broken).curves
    assert expected["train/gradient_norm", 2] == 0 < expected["train/gradient_norm", 10]
    assert found == (
        expected if workers.device.type == "cpu" else pytest.approx(expected, rel=0.02)
    )
