"""The GPU's path: half precision, compilation, and updates that never wait for the device.

Each test runs on a GPU if there is one, and on the CPU as far as a CPU can.
"""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.overrides import TorchFunctionMode

from nmt import Translator
from nmt.data.batch import batches
from nmt.data.binarized import Sentences
from nmt.data.mixture import Mixture
from nmt.data.pairs import Corpus, Pairs
from nmt.data.stream import Caps, PairStream
from nmt.hardware import tune_process
from nmt.precision import training_precision
from nmt.settings.model import Model
from nmt.training.gradients import Gradients
from nmt.training.loop import Trainer
from nmt.training.loss_scale import LossScale
from nmt.training.objectives import CrossEntropy
from nmt.training.run import train
from nmt.training.saving import Paused, StopRequests
from nmt.training.tasks import Task
from nmt.training.workers import Workers
from tests.toy import random_network
from tests.training.runs import outcome

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def workers(request):
    if request.param == "cuda":
        tune_process(None)
    return Workers(device=torch.device(request.param))


def task(count=200):
    rng = np.random.default_rng(0)
    source, target = (
        Sentences.of([rng.integers(6, 12, rng.integers(1, 40)).tolist() for _ in range(count)])
        for _ in "st"
    )
    stream = PairStream(
        Pairs([Corpus(source, target)]), Mixture([(np.arange(count), 1)]), Caps(300), seed=1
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
    for module in ("attention", "chunked_loss", "dropout"):
        monkeypatch.setattr(f"nmt.models.{module}.is_eager_cpu", lambda _: False)
    assert distance(gradient(Workers())[0], own) < 1e-5
    assert distance(gradient(Workers(), precision="bfloat16")[0], own) < 0.1


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("model", "methods"),
    [
        ({"architecture": "recurrent"}, {}),
        ({"architecture": "recurrent", "cell": "gru"}, {"word_noise": 1e-6}),
        ({"characters": "lstm"}, {}),
        ({"characters": "cnn"}, {"reinforce": {"cross_entropy": 1}}),
    ],
)
def test_every_family_trains_alike_in_bfloat16(workers, prepared, tmp_path, model, methods):
    losses = []
    for precision in ("float32", "bfloat16"):
        training = {"steps": 5, "precision": precision, "batch_tokens": 100}
        spec = prepared.spec(tmp_path / precision, training=training, methods=methods)
        spec = spec.model_copy(update={"model": Model(width=32, dropout=0.0, **model)})
        train(spec, workers, StopRequests())
        losses.append(outcome(spec).curves["train/loss", 4])
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.03)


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
    monkeypatch.setattr("nmt.training.loss_scale._GROWTH_INTERVAL", 3)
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


def test_compiled_once_for_batches_of_every_shape(workers):
    torch.compiler.reset()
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
    # The two kinds of layer and the loss. A GPU's kernels have variants for aligned lengths.
    assert 3 <= compiler.frame_count <= (3 if workers.device.type == "cpu" else 9)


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
def test_the_compiler_changes_only_the_rounding(workers):
    torch.compiler.reset()
    exact, eager = (gradient(workers, precision=p)[0] for p in ("float32", "auto"))
    compiled, _ = gradient(workers, compiled=True)
    assert distance(compiled, exact) < 1e-3 + 2 * distance(eager, exact)


class Reads(TorchFunctionMode):
    """Refuses the calls that would make the host wait, were the tensors on a GPU."""

    WAITING = ("item", "tolist", "nonzero", "numpy", "cpu", "__bool__", "__int__", "__float__")

    def __torch_function__(self, function, types, args=(), kwargs=None):
        assert function.__name__ not in self.WAITING, f"{function.__name__} waits for the device"
        return function(*args, **(kwargs or {}))


@contextmanager
def cuda_reads():
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_an_update_never_waits_for_the_device(workers, prepared, tmp_path, monkeypatch, precision):
    update, guard = Trainer._update, Reads if workers.device.type == "cpu" else cuda_reads
    guarded = []

    def watched(trainer):
        if trainer.progress.step == 0:  # it allocates the optimiser's state
            return update(trainer)
        with guard():
            guarded.append(update(trainer))
        return guarded[-1]

    monkeypatch.setattr(Trainer, "_update", watched)
    training = {"steps": 3, "precision": precision, "compile": False}
    spec = prepared.spec(tmp_path, model={"dropout": 0.0}, training=training)
    train(spec, workers, StopRequests())
    assert [update.step for update in guarded] == [2, 3]


def test_bfloat16_resumes_exactly_on_a_cpu(prepared, tmp_path):
    training = {"steps": 6, "precision": "bfloat16", "batch_tokens": 100}
    whole, broken = (prepared.spec(tmp_path / n, training=training) for n in ("whole", "broken"))
    train(whole, Workers(), StopRequests())
    with pytest.raises(Paused):
        train(broken, Workers(), StopRequests(deadline=1.0))
    train(broken, Workers(), StopRequests())
    assert outcome(broken).curves == outcome(whole).curves


def test_float16_resumes_with_its_scale(workers, prepared, tmp_path, monkeypatch):
    monkeypatch.setattr("nmt.training.loss_scale._START", 2.0**26)  # so that it has to fall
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


def test_decoding_in_half_precision(workers, model_folder, prepared, monkeypatch):
    sources = (prepared.folder / "test.en").read_text().splitlines()
    exact = Translator(model_folder, device="cpu", method="beam").nbest(sources, 1)
    if workers.device.type == "cpu":
        monkeypatch.setattr("nmt.hardware.choose_precision", lambda *_: torch.bfloat16)
    half = Translator(model_folder, device=workers.device.type, method="beam").nbest(sources, 1)
    assert half != exact
    assert [h.score for (h,) in half] == pytest.approx([e.score for (e,) in exact], abs=0.05)
