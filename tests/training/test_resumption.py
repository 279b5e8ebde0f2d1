import errno
import itertools

import pytest
import torch

from nmt.errors import UserError
from nmt.tracking.failures import record_failure
from nmt.tracking.journal import Journal
from nmt.training.checkpointing import checkpoints
from nmt.training.checkpointing.checkpoints import is_whole
from nmt.training.checkpointing.resuming import starting_point
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.loop import Diverged
from nmt.training.monitoring import validation
from nmt.training.optimization.limits import Limit
from nmt.training.optimization.optimizers import Optimizer
from nmt.training.outcome import Trained
from nmt.training.run import train
from nmt.training.state_folder import StateFolder, step_of
from nmt.training.update.gradients import Gradients
from tests.toy import notices
from tests.training.runs import outcome, run

pytestmark = pytest.mark.lengthy

OFTEN = {"checkpoints": {"save_every": 3, "keep_last": 1, "keep_best": 1}}


class Crash(BaseException):
    """Like `kill -9`, nothing handles it."""


def fail_on_call(monkeypatch, owner, name, number, error):
    calls, real = itertools.count(1), getattr(owner, name)

    def failing(*arguments, **options):
        if next(calls) == number:
            raise error
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, failing)


def saved_steps(spec):
    return [step_of(path) for path in StateFolder(spec.state).checkpoints()]


@pytest.fixture(scope="module")
def unbroken(prepared, tmp_path_factory):
    return run(prepared.spec(tmp_path_factory.mktemp("unbroken"), **OFTEN))


@pytest.mark.parametrize(
    ("owner", "name", "number"),
    [
        (Optimizer, "step", 2),  # before any checkpoint
        (Optimizer, "step", 8),
        (Optimizer, "step", 12),  # after a validation that no checkpoint has
        (validation, "save_weights", 3),  # in the final validation
        (StateFolder, "prune", 2),
    ],
)
def test_a_crash_anywhere_changes_nothing(
    prepared, tmp_path, monkeypatch, unbroken, owner, name, number
):
    spec = prepared.spec(tmp_path, **OFTEN)
    fail_on_call(monkeypatch, owner, name, number, Crash)
    with pytest.raises(Crash):
        run(spec)
    assert run(spec) == unbroken


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_stopping_after_every_update_changes_nothing(prepared, tmp_path, optimizer):
    settings = {
        "training": {"optimizer": optimizer, "steps": None, "epochs": 1.2, "batch_tokens": 2000}
    }
    spec, pauses = prepared.spec(tmp_path / "broken", **settings), 0
    while not (spec.output / "kept.json").exists():
        try:
            train(spec, Workers(), StopRequests(deadline=1.0))
        except Paused:
            pauses += 1
    assert pauses > 4
    assert outcome(spec) == run(prepared.spec(tmp_path / "unbroken", **settings))


def test_an_error_saves_the_sound_state(prepared, tmp_path, monkeypatch, unbroken):
    spec = prepared.spec(tmp_path, **OFTEN)
    fail_on_call(monkeypatch, Gradients, "compute", 9, ValueError)
    with pytest.raises(ValueError):
        run(spec)
    assert saved_steps(spec) == [8, 6]
    assert run(spec) == unbroken


def test_the_clock_saves(prepared, tmp_path):
    spec = prepared.spec(tmp_path, training={"steps": 4}, checkpoints={"save_minutes": 1e-9})
    run(spec)
    assert saved_steps(spec) == [4, 3]


@pytest.mark.parametrize("damage", ["truncated", "flipped", "empty"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(
    prepared, tmp_path, monkeypatch, unbroken, damage
):
    spec = prepared.spec(tmp_path, **OFTEN)
    fail_on_call(monkeypatch, Optimizer, "step", 11, Crash)
    with pytest.raises(Crash):
        run(spec)
    newest = spec.state / "checkpoint.9.pt"
    whole = newest.read_bytes()
    flipped = whole[:30_000] + bytes([whole[30_000] ^ 1]) + whole[30_001:]
    newest.write_bytes({"truncated": whole[:-500], "flipped": flipped, "empty": b""}[damage])
    assert run(spec) == unbroken
    assert "checkpoint.9.pt is damaged" in notices(Journal(spec.journal))
    assert "Resuming from step 6" in notices(Journal(spec.journal))


def test_a_full_disk_leaves_the_checkpoint_before_whole(prepared, tmp_path, monkeypatch, unbroken):
    class Filling:
        def __init__(self, file):
            self.file, self.flush = file, file.flush

        def write(self, content):
            if self.file.tell() > 20_000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return self.file.write(content)

    spec, save = prepared.spec(tmp_path, **OFTEN), torch.save
    with monkeypatch.context() as patch, pytest.raises(OSError) as error:
        patch.setattr(
            checkpoints.torch,
            "save",
            lambda state, file: save(
                state, Filling(file) if state["progress"]["step"] > 3 else file
            ),
        )
        run(spec)
    record_failure(Journal(spec.journal), error.value)
    assert "The disk is full" in notices(Journal(spec.journal))
    assert saved_steps(spec) == [3]
    assert is_whole(spec.state / "checkpoint.3.pt")
    assert run(spec) == unbroken


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_diverged_weights_are_never_kept(prepared, tmp_path, optimizer):
    training = {"learning_rate": 1e6, "optimizer": optimizer}
    spec = prepared.spec(tmp_path, training=training, validation={"every": 1})
    with pytest.raises(Diverged, match=r"at step 1: .*learning_rate"):
        run(spec)
    assert not [*spec.state.glob("weights*"), *spec.output.iterdir(), *saved_steps(spec)]


def test_a_nan_stops_training_at_its_step(prepared, tmp_path, monkeypatch):
    step, calls = Optimizer.step, itertools.count(1)
    monkeypatch.setattr(
        Optimizer, "step", lambda o, r: step(o, torch.nan if next(calls) == 7 else r)
    )
    spec = prepared.spec(tmp_path, **OFTEN)
    with pytest.raises(Diverged, match="at step 8"):
        run(spec)
    assert saved_steps(spec) == [6, 3]


def test_a_raised_limit_goes_on_and_ends_as_one_long_run(prepared, tmp_path):
    def spec(folder, steps):
        training = {"schedule": "inverse_sqrt", "steps": steps}
        return prepared.spec(tmp_path / folder, f"to{steps}", training=training, **OFTEN)

    run(spec("extended", 7))
    extended, whole = run(spec("extended", 12)), run(spec("whole", 12))
    assert "Resuming from step 7 of a shorter run" in notices(Journal(spec("extended", 12).journal))
    assert extended.weights == whole.weights
    assert whole.curves.items() <= extended.curves.items()
    # A lower limit must not take a state from beyond it.
    assert run(spec("extended", 4)).weights == run(spec("alone", 4)).weights


def test_a_raised_limit_says_when_the_schedule_forbids_going_on(prepared, tmp_path, unbroken):
    run(prepared.spec(tmp_path, "short", training={"steps": 4}, **OFTEN))
    spec = prepared.spec(tmp_path, **OFTEN)
    assert run(spec) == unbroken
    assert "Starting afresh" in notices(Journal(spec.journal))


def test_early_stopping_never_goes_on_from_an_annealed_run(prepared, tmp_path):
    run(prepared.spec(tmp_path, "annealed", training={"steps": 4}, **OFTEN))
    spec = prepared.spec(tmp_path, training={"steps": None, "patience": 5}, **OFTEN)
    folder = StateFolder(spec.state)
    assert any(sibling.checkpoints() for sibling in folder.siblings())
    assert starting_point(folder, Limit(patience=5), False, Journal(None)) is None


def test_patience_counts_validations_without_a_new_best(prepared, tmp_path, monkeypatch):
    sort_keys = {}
    by_step = iter([1, 3, 2, 4, 3, 2, 9])
    monkeypatch.setattr(
        validation,
        "sort_key",
        lambda _, s: sort_keys.get(s["loss"]) or sort_keys.setdefault(s["loss"], next(by_step)),
    )
    spec = prepared.spec(tmp_path, training={"steps": None, "patience": 2}, validation={"every": 1})
    run(spec)
    trained = Trained.load(spec.output).candidates
    assert (trained["last"], trained["best"][:3]) == ([6, 5, 4, 3, 2], [4, 2, 5])


def test_minutes_end_a_run(prepared, tmp_path):
    spec = prepared.spec(tmp_path, training={"steps": None, "minutes": 1e-9})
    run(spec)
    assert Trained.load(spec.output).candidates["last"] == [1]


def test_validating_does_not_disturb_training(prepared, tmp_path, unbroken):
    seldom = run(prepared.spec(tmp_path, validation={"every": 100}))
    assert seldom.weights["model.safetensors"] == unbroken.weights["model.safetensors"]


def test_pairs_that_are_all_too_long(prepared, tmp_path):
    with pytest.raises(UserError, match=r"600 of 600 pairs have more than `training\.max_length`"):
        run(prepared.spec(tmp_path, training={"max_length": 2}))
