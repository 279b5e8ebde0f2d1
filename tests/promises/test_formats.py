"""What any release has stored opens in this one."""

import json
import re
import shutil
from pathlib import Path

import pytest
import torch

import nmt
from nmt import Translator, UserError
from nmt.corpus.stored import StoredCorpus
from nmt.data.binarized import read_binarized, read_weights
from nmt.plan.plan import Plan
from nmt.plan.published import Published
from nmt.plan.store import Store
from nmt.tracking.journal import Journal
from nmt.tracking.views import views
from nmt.training.checkpointing.checkpoints import load_checkpoint
from nmt.training.outcome import Trained
from nmt.training.spec import TrainingSpec
from tests.promises.make_fixtures import FIXTURES, MODELS, PAIRS, SETTINGS, VERSIONS, current
from tests.toy import data_of, notices
from tests.training.runs import run


def of_every_release(*names):
    files = [file for name in names for file in sorted(FIXTURES.glob(f"{name}.*"))]
    return pytest.mark.parametrize("stored", files, ids=lambda file: file.name, indirect=True)


def unpack(archive, folder):
    shutil.unpack_archive(archive, folder, filter="data")
    return folder


@pytest.fixture
def stored(request, tmp_path):
    return unpack(request.param, tmp_path / "stored")


def only(folder, pattern):
    (found,) = folder.glob(pattern)
    return found


def test_every_format_has_a_fixture_of_its_current_version():
    sources = "".join(file.read_text("utf-8") for file in Path(nmt.__file__).parent.rglob("*.py"))
    declared = re.findall(r"^(?:JOB_)?FORMAT = ", sources, re.MULTILINE)
    disposable = 1  # the receipt of a sync, which is written again if it cannot be read
    assert len(declared) - disposable == sum(map(len, VERSIONS.values())) - 2 * (len(MODELS) + 2)
    assert all(current(name).exists() for name in VERSIONS), "run tests.promises.make_fixtures"


@of_every_release(*MODELS, "multilingual", "huggingface", "localised")
def test_a_model_predicts_what_it_did(stored):
    expected = json.loads((stored / "expected.json").read_text())
    translator = Translator(stored, target="de", corrections=False)  # untrained, they write junk
    assert translator.score(PAIRS) == pytest.approx(expected["scores"], abs=1e-4)
    assert translator.translate(["a b."]) == expected["output"]
    if "confidence" in expected:
        confidence = translator.nbest(["a b."], 1)[0][0].confidence
        assert confidence == pytest.approx(expected["confidence"], abs=0.002)


@of_every_release("export")
def test_an_export_translates_as_its_original_does(stored):
    pytest.importorskip("ctranslate2")
    export, original = (
        Translator(stored / name, method="greedy", corrections=False)
        for name in ("ctranslate2", "model")
    )
    sources = [source for source, _ in PAIRS]
    assert export.translate(sources) == original.translate(sources)
    assert len(set(export.translate(sources))) == len(sources)


@of_every_release("data")
def test_text_and_ids_are_whole(stored):
    rows = list(StoredCorpus(only(stored, "clean/*")))
    assert [row[:2] for row in rows] == PAIRS
    source, target = read_binarized(only(stored, "binarize/*"))
    assert (source.lengths().tolist(), target.lengths().tolist()) == ([3, 5, 2], [2, 4, 1])
    assert source[1][1] == source[1][3] == source[0][0] != target[0][0]  # the word "a"
    assert read_weights(only(stored, "binarize/*")).tolist() == [1, 2, 0.5]


@of_every_release("training")
def test_a_training_goes_on_from_its_checkpoint(stored, tmp_path):
    data = unpack(current("data"), tmp_path / "data")
    (tmp_path / "output").mkdir()
    spec = TrainingSpec(
        **data_of(only(data, "binarize/*"), only(data, "clean/*")),
        text=only(stored, "subwords/*"),
        model=SETTINGS["model"] | {"architecture": "recurrent"},
        training={"steps": 3},
        output=tmp_path / "output",
        state=only(stored, "state/*/*"),
        journal=tmp_path / "journal",
    )
    run(spec)
    assert "Resuming from step 2." in notices(Journal(spec.journal))
    assert Trained.load(only(stored, "train/*")).candidates["last"] == [2]
    assert Trained.load(spec.output).candidates["last"] == [3]


@of_every_release("records")
def test_journals_and_plans_give_their_runs(stored):
    store = Store(stored)
    system, *stages = views(store, Plan.load(store))
    assert (system.name, system.status, system.params["model.width"]) == (
        "baseline.seed1",
        "FINISHED",
        4,
    )
    assert "bleu/dev" in system.scores and "validation/loss" in system.history.values["metrics"]
    assert "binarize train" in [stage.name for stage in stages]
    assert store.model("baseline") / "model.json" in Published.read(store).files


@pytest.mark.parametrize(
    ("name", "pattern", "opening"),
    [
        ("transformer", "model.json", lambda file: Translator(file.parent)),
        ("transformer", "text.json", lambda file: Translator(file.parent)),
        ("ensemble", "model.json", lambda file: Translator(file.parent)),
        ("data", "clean/*/corpus.json", lambda file: StoredCorpus(file.parent)),
        ("data", "binarize/*/binarized.json", lambda file: read_binarized(file.parent)),
        ("training", "train/*/kept.json", lambda file: Trained.load(file.parent)),
        ("training", "state/*/*/*.pt", load_checkpoint),
        ("records", ".store/plan.json", lambda file: Plan.load(Store(file.parents[1]))),
        ("records", ".store/journals/*", lambda file: Journal(file).read()),
    ],
)
def test_a_newer_format_is_a_clear_error(tmp_path, name, pattern, opening):
    file = next(unpack(current(name), tmp_path).glob(pattern))
    if file.suffix == ".pt":
        torch.save(load_checkpoint(file) | {"format": 99}, file)
    else:
        file.write_text(re.sub(r'"format": \d+', '"format": 99', file.read_text()))
    with pytest.raises(UserError, match=r"has format 99, .* Upgrade nmt"):
        opening(file)
