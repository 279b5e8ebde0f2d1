"""The wheel outside the checkout, as a new user has it."""

import subprocess
from http.client import HTTPConnection
from pathlib import Path

import pytest

from nmt.plan.store import Store
from tests.project import ROOT, Project, free_port, is_listening, kill_everything
from tests.training.runs import wait_for

pytestmark = pytest.mark.workflow


def test_from_init_to_a_translation_and_the_ui(installed, tmp_path):
    project = Project(tmp_path / "größer demo")
    project.use(installed)
    options = {"env": project.environment, "cwd": project.folder}
    subprocess.run([installed, "init", project.folder], env=project.environment, check=True)
    described = subprocess.check_output([installed, "settings", "glossary"], **options).decode()
    page = Path(described.partition("Manual: ")[2].strip())
    assert page.is_file() and not page.is_relative_to(ROOT)
    project.config = project.folder / "config.yaml"
    store = Store(project.folder / "results-example")

    project.run("--cores=1", "--config", "training={epochs: 1}")
    assert not (store.code / "nmt").resolve().is_relative_to(ROOT)
    assert "backtranslated\t1\tselected\ttest\tbleu" in store.scores.read_text()
    translating = [installed, "translate", store.model("baseline")]
    output = subprocess.check_output(translating, input="Größe.\n\n".encode(), **options)
    assert [bool(line) for line in output.decode().splitlines()] == [True, False]

    port = free_port()
    server = subprocess.Popen([installed, "ui", f"--port={port}"], **options)
    try:
        wait_for(lambda: server.poll() is not None or is_listening(port))
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/api/2.0/mlflow/experiments/get-by-name?experiment_name=example")
        assert connection.getresponse().status == 200
    finally:
        kill_everything(server)
