"""When a training validates, and what it does with the scores."""

import math

import pytest

from nmt.tracking.journal import Journal
from nmt.training.monitoring.evaluation import DevSet
from nmt.training.outcome import Trained
from nmt.training.update.objectives import Tally
from tests.toy import held_out, recorded
from tests.training.runs import run

pytestmark = pytest.mark.lengthy


def scripted_losses(monkeypatch, losses):
    rest = iter([9.0, *losses])
    monkeypatch.setattr(DevSet, "loss", lambda *_: Tally(loss := next(rest), loss, 0, 1, 1))


def test_patience_waits_for_the_last_phase(spec_for, tmp_path, monkeypatch):
    scripted_losses(monkeypatch, range(1, 20))
    spec = spec_for(
        tmp_path,
        training={"steps": None, "patience": 2},
        validation={"every": "off", "loss_every": 1, "metric": "loss"},
        methods={"phases": [{"steps": 5}, {}]},
    )
    run(spec)
    kept = Trained.load(spec.output).candidates
    assert (kept["last"], kept["best"][0], kept["best_bleu"]) == ([6], 1, [6])


def test_the_rate_shrinks_when_the_loss_fails_to_improve_and_not_when_it_does(
    spec_for, tmp_path, monkeypatch
):
    scripted_losses(monkeypatch, [5, 4, 3.95, 3, 3.5, 2, 2])
    training = {
        "steps": 6,
        "schedule": "constant",
        "warmup_steps": 0,
        "learning_rate": 0.008,
        "plateau": {"margin": 0.1},
    }
    curves = run(spec_for(tmp_path, training=training, validation={"loss_every": 1})).curves
    assert [1000 * curves["train/learning_rate", step] for step in range(1, 7)] == [
        8,
        8,
        8,
        4,
        4,
        2,
    ]


def test_each_cadence_is_its_own_and_every_figure_is_logged(spec_for, prepared, tmp_path):
    spec = spec_for(
        tmp_path,
        training={"steps": 7, "batch_sentences": 200, "batch_tokens": 9999},
        validation={"every": "1 epoch", "loss_every": 2, "samples": 1, "samples_every": 5},
        checkpoints={"keep_every": 5},
        monitored={"news": held_out(prepared.dev)},
    )
    curves = run(spec).curves

    def steps(name):
        return [step for key, step in curves if key == name]

    assert steps("validation/bleu") == steps("validation/news/bleu") == [3, 6, 7]
    assert steps("validation/loss") == [0, 2, 3, 4, 5, 6, 7]
    assert [r["step"] for r in Journal(spec.journal).read() if r["kind"] == "sample"] == [5, 7]
    assert Trained.load(spec.output).candidates["last"] == [7, 5]
    assert len(list((spec.output / "validations").iterdir())) == 3
    assert (curves["epoch/sentences", 6], curves["epoch/tokens", 3]) == (
        600,
        curves["train/tokens", 3],
    )
    assert curves["validation/perplexity", 7] == pytest.approx(
        math.exp(curves["validation/loss", 7])
    )
    logged = {
        "train/gradient_to_parameter_norm",
        "validation/best_chrf",
        "time/step",
        "time/data",
        "time/epoch",
    }
    assert logged <= recorded(Journal(spec.journal)).keys()
