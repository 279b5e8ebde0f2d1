"""A damaged output folder and a full disk, against real Snakemake and MLflow."""

import random
import subprocess
from contextlib import suppress

import pytest

from tests.damage import SETTINGS, damage_at_random, outputs
from tests.in_process import run_in_process
from tests.project import Project

pytestmark = [pytest.mark.workflow, pytest.mark.slow]


def test_rounds_of_random_damage_end_with_the_right_outputs(tmp_path):
    project, rng = Project.create(tmp_path, SETTINGS), random.Random(0)
    project.run()

    def tracked():
        runs = [run for run in project.mlflow_runs() if run["experiment"] == "toy"]
        return {
            run["name"]: (run["metrics"]["bleu/news"], run["metrics"]["validation/loss"])
            for run in runs
            if run["tags"]["superseded"] == "false"
        }

    expected = outputs(project), tracked()
    for weights in project.store.root.rglob("*.safetensors"):
        weights.unlink()
    project.store.report.unlink()
    assert "] train baseline.seed1: " in project.run()
    assert (outputs(project), tracked()) == expected
    for _ in range(5):
        done = damage_at_random(project, rng, 10)
        assert "Traceback" not in project.run(), done
        assert (outputs(project), tracked()) == expected, done


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", tmp_path]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield tmp_path
    subprocess.run(
        ["umount", "--lazy", tmp_path], check=True
    )  # this process has mapped files there


def test_a_full_disk_is_explained_and_can_be_cleaned(small_disk, tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("project"), SETTINGS)
    project.change(output=str(small_disk))
    run_in_process(project.config)
    project.change(systems={"backtranslated": None})
    with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    terminal = project.run(status=1)
    assert "is full" in terminal and "nmt clean" in terminal and "Traceback" not in terminal
    project.nmt("clean", "--delete")
    assert "Traceback" not in project.run()
    assert "backtranslated" not in (small_disk / "scores.tsv").read_text()
