"""Fine-tuning, and members that are frozen."""

import shutil

import pytest
import torch

from nmt.errors import UserError
from nmt.models.weights import load_weights
from nmt.tracking.journal import Journal
from nmt.training.checkpointing.checkpoints import load_checkpoint
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import train
from tests.toy import recorded
from tests.training.runs import run


def weights(folder):
    return load_weights(folder / "model.safetensors")


def test_it_starts_where_the_model_stopped_and_never_writes_to_it(prepared, model_folder, tmp_path):
    before = {path: path.read_bytes() for path in model_folder.glob("*.*")}
    curves = run(prepared.spec(tmp_path, start={"folder": model_folder})).curves
    old = recorded(Journal(model_folder.with_suffix(".jsonl")))
    assert curves["validation/loss", 0] == pytest.approx(old["validation/loss"])
    assert before == {path: path.read_bytes() for path in model_folder.glob("*.*")}


def test_an_interrupted_fine_tuning_goes_on_from_its_own_state(prepared, model_folder, tmp_path):
    start = {"folder": model_folder, "frozen": ["encoder"]}
    whole, broken = (prepared.spec(tmp_path / name, start=start) for name in "ab")
    for _ in range(2):
        with pytest.raises(Paused):
            train(broken, Workers(), StopRequests(deadline=1.0))
    assert run(broken) == run(whole)


@pytest.mark.parametrize(
    ("frozen", "changing"),
    [
        (["encoder", "embeddings"], {"decoder", "decoder_norm"}),
        (["encoder", "decoder"], {"embedding", "output_bias"}),
    ],
)
def test_frozen_parts_stay_as_they_are(prepared, model_folder, tmp_path, frozen, changing):
    spec = prepared.spec(
        tmp_path, start={"folder": model_folder, "frozen": frozen, "optimizer": True}
    )
    run(spec)
    old, new = weights(model_folder), weights(spec.output)
    assert {name.split(".")[0] for name in old if not old[name].equal(new[name])} == changing


def test_with_its_optimiser_and_position_it_goes_on_as_one_run_would(prepared, tmp_path):
    def spec(name, steps, **more):
        training = {
            "steps": steps,
            "schedule": "constant",
            "warmup_steps": 0,
            "learning_rate": 0.01,
        }
        return prepared.spec(tmp_path / name, model={"dropout": 0}, training=training, **more)

    first, whole = spec("first", 4), spec("whole", 7)
    second = spec(
        "second", 3, start={"folder": first.output, "optimizer": True, "data_position": True}
    )
    fresh = spec("fresh", 3, start={"folder": first.output})
    for each in (first, whole, second, fresh):
        run(each)
    torch.testing.assert_close(weights(second.output), weights(whole.output), atol=0, rtol=0)
    assert load_checkpoint(fresh.output / "state.pt")["optimizer"]["output_bias"]["step"] == 3


@pytest.mark.parametrize(
    "changes", [{"training": {"batch_sentences": 500, "batch_tokens": None}}, {"seed": 2}]
)
def test_a_position_among_other_batches_is_refused(prepared, model_folder, tmp_path, changes):
    spec = prepared.spec(tmp_path, start={"folder": model_folder, "data_position": True}, **changes)
    with pytest.raises(UserError, match=r"Remove `start\.data_position`"):
        run(spec)


def test_a_folder_without_a_state_has_no_position(prepared, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model", ignore=lambda *_: ["state.pt"])
    with pytest.raises(UserError, match=r"need a training's state\.pt"):
        run(prepared.spec(tmp_path, start={"folder": folder, "data_position": True}))


def test_a_frozen_member_stays_as_it_is(prepared, model_folder, tmp_path):
    members = [{"folder": model_folder, "frozen": True}, {"folder": model_folder}]
    spec = prepared.spec(tmp_path, members=members, training={"steps": 2})
    run(spec)
    old, new = weights(model_folder), weights(spec.output)
    assert all(new[f"members.0.{name}"].equal(old[name]) for name in old)
    assert not new["members.1.embedding.weight"].equal(old["embedding.weight"])
