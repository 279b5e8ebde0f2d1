"""Several real processes, over gloo."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
import torch

from nmt.corpus.stored import StoredCorpus
from nmt.models.folder import TranslationModel
from nmt.models.weights import load_weights
from nmt.plan.arguments.base import EvaluationText
from nmt.settings.decoding import Scoring
from nmt.tracking.journal import Journal
from nmt.training.distributed.workers import Workers
from nmt.training.monitoring.evaluation import DevSet
from nmt.training.optimization.muon import Muon
from nmt.training.state_folder import StateFolder
from tests.toy import held_out, notices, store_rows
from tests.training.runs import outcome, run, wait_for
from tests.training.test_optimisation import gradient, muon_movement

pytestmark = pytest.mark.lengthy


def measurements(workers, model_folder, dev):
    model = TranslationModel.load(model_folder)
    dev_set = DevSet(EvaluationText(**held_out(dev)), model.text, Scoring(), workers)
    tally = dev_set.loss(model.network)
    return {
        "gradient": gradient(workers, micro_batch_tokens=20)[0].tolist(),
        "gradient of fewer pairs than workers": gradient(workers, count=2)[0].tolist(),
        "muon": muon_movement(lambda m: Muon(m, 0.1, 0.05, workers)).tolist(),
        "dev loss": [tally.nll, tally.tokens, tally.sentences],
        "dev translations": dev_set.translate(model),
    }


def compare_with_one_worker(rank, size, rendezvous, *arguments):
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(size), GLOO_SOCKET_IFNAME="lo")
    torch.set_num_threads(1)
    workers = Workers.join(rendezvous, torch.device("cpu"))
    together, alone = measurements(workers, *arguments), measurements(Workers(), *arguments)
    assert together.pop("dev translations") == alone.pop("dev translations")
    for name, expected in alone.items():
        assert together[name] == pytest.approx(expected, rel=1e-4, abs=1e-5), name
    workers.wait()
    os._exit(0)  # as nmt.training.worker does


@pytest.mark.parametrize(("size", "dev_lines"), [(2, 7), (3, 2)])
def test_several_workers_compute_what_one_does(prepared, model_folder, tmp_path, size, dev_lines):
    dev = store_rows(tmp_path / "dev", list(StoredCorpus(prepared.dev))[:dev_lines])
    arguments = size, f"file://{tmp_path}/meet", model_folder, dev
    torch.multiprocessing.spawn(compare_with_one_worker, arguments, size)


def launch(spec, workers):
    """Start a training through torchrun, as the stage does."""
    file = spec.output.with_suffix(".json")
    file.write_text(spec.model_dump_json())
    return subprocess.Popen([sys.executable, "-m", "nmt.training.node", file, str(workers)])


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use the GPU")
def test_a_training_stops_if_it_cannot_use_the_gpus_that_slurm_gave(
    prepared, tmp_path, monkeypatch
):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    spec = prepared.spec(tmp_path / "run", training={"steps": 1, "device": "auto"})
    assert launch(spec, 1).wait() == 1
    assert "Slurm gave this job GPUs, but" in notices(Journal(spec.journal))


def last_step(spec):
    return max((record.get("step", 0) for record in Journal(spec.journal).read()), default=0)


@pytest.mark.slow
def test_signals_and_deaths_change_nothing(prepared, tmp_path):
    settings = {
        "training": {"steps": 150},
        "validation": {"every": 70},
        "checkpoints": {"save_every": 20},
    }
    unbroken, spec = (prepared.spec(tmp_path / name, **settings) for name in ("unbroken", "broken"))
    assert launch(unbroken, 2).wait() == 0

    for target, number in [
        ("launcher", signal.SIGTERM),
        ("launcher", signal.SIGUSR1),
        ("worker", signal.SIGINT),
        ("worker", signal.SIGKILL),
        ("launcher", signal.SIGKILL),
    ]:
        before, launcher = last_step(spec), launch(spec, 2)
        wait_for(lambda: last_step(spec) > before + 4)  # noqa: B023
        workers = psutil.Process(launcher.pid).children()
        (launcher if target == "launcher" else workers[-1]).send_signal(number)
        launcher.wait(timeout=25)
        wait_for(lambda: all(map(has_ended, workers)), seconds=10)  # noqa: B023
        if number != signal.SIGKILL:
            assert f"Saved and stopped on {number.name}" in notices(Journal(spec.journal))
            assert int(StateFolder(spec.state).checkpoints()[0].name.split(".")[1]) >= last_step(
                spec
            )
    assert last_step(spec) < 150
    assert launch(spec, 2).wait() == 0
    assert outcome(spec) == outcome(unbroken)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_goes_on_with_another_number_of_workers(prepared, tmp_path):
    settings = {"model": {"dropout": 0.0}, "training": {"optimizer": "muon"}}
    alone, spec = (prepared.spec(tmp_path / name, **settings) for name in ("alone", "mixed"))
    launch(spec.model_copy(update={"deadline": 1.0}), 2).wait()
    mixed, expected = run(spec), run(alone)
    assert "Resuming from step 1" in notices(Journal(spec.journal))
    assert mixed.curves["train/loss", 12] == pytest.approx(
        expected.curves["train/loss", 12], rel=1e-4
    )
    ours, theirs = (load_weights(s.output / "model.safetensors") for s in (spec, alone))
    torch.testing.assert_close(
        ours["embedding.weight"], theirs["embedding.weight"], atol=1e-3, rtol=0
    )
