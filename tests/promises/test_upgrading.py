"""The first release is stopped in the middle of a training, and today's code finishes the run."""

import pytest
import torch

from nmt import Translator
from nmt.models.weights import load_weights
from nmt.stages import clean
from nmt.tracking.journal import Journal
from tests.in_process import dag_of, run_in_process
from tests.promises.make_fixtures import INTERRUPTED, STOPPED_AT
from tests.promises.test_formats import unpack
from tests.toy import notices


@pytest.fixture
def config(tmp_path):
    return unpack(INTERRUPTED, tmp_path / "project") / "my.yaml"


def jobs_of(plan, stage):
    return {job.name: job for job in plan.jobs.values() if job.stage == stage}


def comparable(file):
    """The keys' biases have no effect on a softmax, so Adam moves them by rounding errors alone."""
    return {name: w for name, w in load_weights(file).items() if "key_value.bias" not in name}


def test_an_interrupted_training_ends_where_the_first_release_would_have(config):
    dag = dag_of(config)
    finished = dag.store.result("train", jobs_of(dag.plan, "train")["finished.seed1"].key)
    receipt = (finished / "job.json").read_bytes()

    plan, store = run_in_process(config)

    stopped = jobs_of(plan, "train")["stopped.seed1"]
    assert f"Resuming from step {STOPPED_AT}." in notices(Journal(store.journal(stopped.key)))
    torch.testing.assert_close(
        comparable(store.result("train", stopped.key) / "weights.6.safetensors"),
        comparable(config.with_name("expected.safetensors")),
    )
    assert (finished / "job.json").read_bytes() == receipt, "a finished training ran again"
    for system in ("finished", "stopped"):
        assert system in store.scores.read_text()
        assert len(Translator(store.model(system), corrections=False).translate(["a b."])) == 1


def test_a_training_whose_text_has_changed_starts_afresh_and_says_why(config, monkeypatch):
    kept = clean.Cleaned.kept  # an upgrade that cleans differently
    monkeypatch.setattr(clean.Cleaned, "kept", lambda self: list(kept(self))[1:])

    plan, store = run_in_process(config)

    (cleaning,) = jobs_of(plan, "clean").values()
    assert "differs from the one that an earlier" in notices(Journal(store.journal(cleaning.key)))
    stopped = jobs_of(plan, "train")["stopped.seed1"]
    assert "Resuming" not in notices(Journal(store.journal(stopped.key)))
    assert (store.result("train", stopped.key) / "weights.6.safetensors").exists()
