"""Systems that build on each other, through real Snakemake."""

import csv
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from nmt import Translator
from nmt.settings.loading import merge
from tests.project import BASELINE, Project, free_port, is_listening, kill_everything
from tests.training.runs import wait_for

pytestmark = pytest.mark.workflow


@pytest.mark.slow
def test_a_folder_fine_tuned_joined_in_an_ensemble_exported_and_served(tmp_path, model_folder):
    systems = {
        "tuned": {
            "start": {"model": "old model", "frozen": "encoder"},
            "training": {"steps": 8},
            "export": {"ctranslate2": "float32", "register_as": "mine"},
        },
        "both": {"ensemble": {"members": ["tuned", "old model"], "weights": [1, 2]}},
    }
    changes = {"model": None, "scoring": {"metrics": ["bleu", "chrf++"]}, "systems": systems}
    project = Project.create(tmp_path, merge(BASELINE, changes))
    shutil.copytree(model_folder, tmp_path / "old model")
    terminal = project.run("--cores=2")
    assert "tuned (start)" in terminal and f"Export: {project.store.export('tuned')}" in terminal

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
    assert {
        ("tuned", "start", "chrf++"),
        ("tuned", "ctranslate2", "bleu"),
        ("both", "selected", "bleu"),
    } <= rows
    runs = {run["name"]: run for run in project.mlflow_runs() if run["experiment"] == "toy"}
    assert {"chrfpp/dev", "bleu/dev/start"} <= runs["tuned.seed1"]["metrics"].keys()
    assert runs["both.seed1"]["status"] == "FINISHED"
    assert len(list(project.output.glob("mlartifacts/**/samples/*/step0000008.svg"))) == 3
    assert runs["tuned.seed1"]["tags"]["registered_as"] == "mine"
    assert runs["both.seed1"]["tags"]["verdict.bleu/dev"] in (
        "better",
        "worse",
        "no clear difference",
    )
    assert Translator(project.store.export("tuned")).translate(sources[:1])[0]
    assert "## Scores" in (project.store.model("tuned") / "README.md").read_text()

    with serving(project, runs["tuned.seed1"]["tags"]["model"]) as ask:
        expected = Translator(project.store.model("tuned")).translate(sources[:2])
        assert ask([sources[0], f"{sources[0]} {sources[1]}"]) == [expected[0], " ".join(expected)]


@contextmanager
def serving(project, model):
    port = free_port()
    command = ["mlflow", "models", "serve", "-m", model, "--env-manager=local"]
    command += ["--host=127.0.0.1", f"--port={port}"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    settings = {
        "MLFLOW_TRACKING_URI": "sqlite:///mlflow.db",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "PATH": path,
    }
    server = subprocess.Popen(command, cwd=project.output, env=os.environ | settings)

    def ask(texts):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request(
            "POST",
            "/invocations",
            json.dumps({"inputs": texts}),
            {"Content-Type": "application/json"},
        )
        return json.load(connection.getresponse())["predictions"]

    try:
        wait_for(lambda: server.poll() is not None or is_listening(port))
        yield ask
    finally:
        kill_everything(server)
