"""The metric `comet`, through the real package on a tiny random model."""

import json
import shutil
import subprocess
from pathlib import Path
from statistics import fmean

import pytest

import nmt
from tests.in_process import run_in_process
from tests.public.test_systems import failure_of, outside_project

PROGRAM = shutil.which("comet-score")
VENDOR = {"translations": {"news": "vendor.de"}}
SCORING = {"metrics": ["bleu", "comet"], "comet_model": "tiny"}


@pytest.mark.slow
@pytest.mark.skipif(not PROGRAM, reason="comet-score is not on the PATH")
def test_scores_and_verdicts_are_those_of_comets_own_predictions(tmp_path):
    project = outside_project(tmp_path, vendor=VENDOR, copy={"command": "cat"})
    project.change(scoring=SCORING)
    maker = Path(PROGRAM).resolve().with_name("python"), Path(__file__).with_name("tiny_comet.py")
    texts = project.data / "test.en", tmp_path / "vendor.de", project.data / "test.de"
    made = subprocess.run([*maker, tmp_path / "tiny", *texts], stdout=subprocess.PIPE, check=True)
    run_in_process(project.config)
    rows = (
        nmt.read_results(project.output).comparison.query("metric == 'comet'").set_index("system")
    )
    expected = fmean(json.loads(made.stdout.splitlines()[-1]))
    assert rows.score["vendor"] == pytest.approx(expected, abs=1e-4)
    assert rows.verdict["copy"] in ("better", "worse", "no clear difference")


def test_without_the_program_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    project = outside_project(tmp_path, vendor=VENDOR)
    project.change(scoring=SCORING)
    write_stand_in(tmp_path / "tiny")
    monkeypatch.setenv("PATH", "")
    assert "Run with `--sdm conda`" in failure_of(project)


def write_stand_in(folder):
    """The files of a COMET model, without any weights."""
    (folder / "checkpoints").mkdir(parents=True)
    (folder / "checkpoints/model.ckpt").write_text("none")
    (folder / "hparams.yaml").write_text("pretrained_model: /encoder\n")
