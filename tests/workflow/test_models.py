"""Systems that build on each other, through real Snakemake."""

import csv
import shutil

import pytest

from nmt import Translator
from nmt.settings.loading import merge
from tests.project import BASELINE, Project

pytestmark = pytest.mark.workflow


def test_fine_tuning_a_folder_and_an_ensemble_of_both(tmp_path, model_folder):
    systems = {
        "tuned": {"start": {"model": "old model", "frozen": "encoder"}, "training": {"steps": 8}},
        "both": {"ensemble": {"members": ["tuned", "old model"], "weights": [1, 2]}},
    }
    changes = {"model": None, "scoring": {"metrics": ["bleu", "chrf++"]}, "systems": systems}
    project = Project.create(tmp_path, merge(BASELINE, changes))
    shutil.copytree(model_folder, tmp_path / "old model")
    assert "tuned (start)" in project.run("--cores=2")

    sources = (project.data / "dev.en").read_text().splitlines()
    published = project.store.translation("both", "dev").read_text().splitlines()
    folders = [project.store.model("tuned"), model_folder]
    assert Translator(project.store.model("both")).translate(sources) == published
    assert Translator(folders, weights=[1, 2]).translate(sources) == published
    with project.store.scores.open() as file:
        rows = {
            (r["system"], r["checkpoint"], r["metric"])
            for r in csv.DictReader(file, delimiter="\t")
        }
    assert {("tuned", "start", "chrf++"), ("both", "selected", "bleu")} <= rows
    runs = {run["name"]: run for run in project.mlflow_runs() if run["experiment"] == "toy"}
    assert {"chrfpp/dev", "bleu/dev/start"} <= runs["tuned.seed1"]["metrics"].keys()
    assert runs["both.seed1"]["status"] == "FINISHED"
    assert len(list(project.output.glob("mlartifacts/**/samples/*/step0000008.svg"))) == 3
