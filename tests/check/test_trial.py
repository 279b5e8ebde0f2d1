"""The trial training of `nmt check`, against the training that a real run does."""

import gzip
import os
from contextlib import chdir
from pathlib import Path

import pytest

from nmt.check import sizing, stand_in
from nmt.check.findings import Board, Status
from nmt.check.inputs import check_inputs
from nmt.check.measuring import post_measurements, shortened
from nmt.check.trial import Trial
from nmt.driver.dag import OUTPUT_VARIABLE, Dag
from nmt.plan.store import Store
from nmt.settings.loading import merge
from nmt.tracking.journal import Journal, values_of
from nmt.training.spec import TrainingSpec
from tests.alignment.documents import write_site
from tests.in_process import run_in_process
from tests.project import BASELINE, TWO_SYSTEMS, Project
from tests.training.runs import run

pytestmark = pytest.mark.lengthy


@pytest.fixture(autouse=True)
def in_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(OUTPUT_VARIABLE, "")


def plan(project, scratch="scratch"):
    board = Board(Store(project.folder / scratch), "train")
    board.store.root.mkdir(parents=True)
    return Trial(Dag.from_config([project.config], {}), board).plan(), board


def train(trial, board):
    """Run the trial, and return its params."""
    arguments = merge(shortened(trial["arguments"], on_gpu=False), {"training": {"steps": 2}})
    with chdir(board.store.output):
        Path("model").mkdir()
        run(TrainingSpec(**arguments, output="model", state="state/trial", journal="journal"))
        records = Journal(Path("journal")).read()
    post_measurements(board, trial["name"], records)
    assert {finding.status for finding in board.findings()} == {Status.OK}
    return values_of(records, "params")


def test_the_trial_has_the_real_models_size_before_and_after_preparation(tmp_path):
    project = Project.create(tmp_path, merge(BASELINE, {"training": {"steps": 2}}))
    project.change(subwords={"size": 200})
    trial, board = plan(project, "before")
    unprepared = train(trial, board)
    assert "random tokens" in board.findings()[0].text

    run_in_process(project.config)
    trial, board = plan(project, "after")
    prepared, real = train(trial, board), values_of(project.records("train"), "params")
    assert unprepared["parameters"] == prepared["parameters"] == real["parameters"]
    assert f"prepared data, which has {real['tokens_per_epoch']:,} t" in board.findings()[0].text


def test_a_dev_set_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "short.en").write_text("One.\nTwo.\nThree.\n")
    (tmp_path / "short.de").write_text("Eins.\nZwei.\n")
    dev = {"source": str(tmp_path / "short.en"), "target": str(tmp_path / "short.de")}
    project = Project.create(tmp_path, merge(TWO_SYSTEMS, {"data": {"dev": dev}}))
    board = Board(Store(tmp_path / "scratch"), "check")
    check_inputs(Dag.from_config([project.config], {}), board)
    (finding,) = board.findings()
    assert (finding.status, finding.place) == (Status.FAILED, "dev")
    assert "short.de" in finding.text


def test_the_largest_system_is_tried_with_its_methods(tmp_path):
    methods = {"rdrop": True, "denoising": {"monolingual": ["toy"]}}
    wide = merge(TWO_SYSTEMS["systems"]["backtranslated"], {"model": {"width": 48}})
    systems = {"wide": wide | {"methods": methods}, "later": {"start": "wide"}}
    trial, board = plan(Project.create(tmp_path, merge(TWO_SYSTEMS, {"systems": systems})))
    assert trial["name"].startswith("wide.seed1")
    assert "denoising" in train(trial, board)["streams"]


def test_a_starting_model_gives_the_trial_its_size(tmp_path, model_folder):
    settings = {k: v for k, v in BASELINE.items() if k not in ("model", "subwords")}
    trial, board = plan(Project.create(tmp_path, settings | {"start": str(model_folder)}))
    stored = (model_folder / "model.safetensors").stat().st_size / 4
    assert train(trial, board)["parameters"] == pytest.approx(stored, rel=0.05)


def test_data_that_is_not_downloaded_is_assumed_and_says_so(tmp_path):
    files = [f"{name}.{language}" for name in ("train", "dev") for language in ("en", "de")]
    data = {"root": "http://127.0.0.1:1", "checksums": {f: f"{i:064}" for i, f in enumerate(files)}}
    trial, board = plan(Project.create(tmp_path, merge(BASELINE, {"data": data})))
    (finding,) = board.findings()
    assert finding.status is Status.WARNING
    assert "assumes 1,000,000 pairs" in finding.text and "model.preset=small" in finding.text
    assert trial["arguments"]["model"]["preset"] == "small"


@pytest.mark.parametrize("compressed", [False, True])
def test_multi30ks_size_is_estimated_from_its_start(tmp_path, public_data, monkeypatch, compressed):
    monkeypatch.setattr(sizing, "UNITS_READ", 2000)
    corpus = {}
    for side, language in {"source": "en", "target": "de"}.items():
        corpus[side] = os.fspath(next(public_data.glob(f"multi30k/**/raw/train.{language}.gz")))
        if not compressed:
            (tmp_path / language).write_bytes(gzip.decompress(Path(corpus[side]).read_bytes()))
            corpus[side] = os.fspath(tmp_path / language)
    project = Project.create(tmp_path, merge(BASELINE, {"data": {"train": {"toy": corpus}}}))
    jobs = Dag.from_config([project.config], {}).plan.jobs.values()
    (read,) = (job for job in jobs if (job.stage, job.name) == ("read", "toy"))
    size = sizing.estimate_size(read, project.output)
    assert size.pairs == pytest.approx(29_000, rel=0.25)
    # The German side has 457,522 tokens under SentencePiece's joint BPE of 8,000.
    assert stand_in.estimate_tokens([size], "bpe", 1) == pytest.approx(457_522, rel=0.3)


def test_a_hugging_face_model_is_the_trial_before_anything_is_prepared(tmp_path, tiny):
    changes = {"start": str(tiny("nllb").folder), "lora": True, "model": None, "subwords": None}
    params = train(*plan(Project.create(tmp_path, merge(BASELINE, changes))))
    assert params["public_model"] == "nllb" and params["trained_parameters"] < params["parameters"]


def test_documents_are_sized_and_read_before_they_are_aligned(tmp_path):
    site = {"source": "en", "target": "de", "align": {"encoder": "none"}, "shards": 2}
    project = Project.create(tmp_path, merge(BASELINE, {"data": {"train": {"toy": site}}}))
    write_site(project.data, documents=6, sentences=10)
    trial, board = plan(project)
    dag = Dag.from_config([project.config], {})
    shards = [job for job in dag.plan.jobs.values() if job.stage == "align"]
    assert trial and sizing.estimate_aligned(shards, project.output).pairs == 60
    (project.data / "en/part0/page0.md").write_bytes(b"\xff")
    check_inputs(Dag.from_config([project.config], {}), board)
    assert any("page0.md, line 1" in finding.text for finding in board.findings())
