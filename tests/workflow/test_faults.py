"""Bad input, interruptions and a dead MLflow server, against real Snakemake."""

import gzip
import os
import random
import re
import signal
import subprocess
import sys

import pytest

from nmt.settings.loading import merge
from nmt.tracking.journal import Journal
from tests.project import (
    BASELINE,
    TWO_SYSTEMS,
    Project,
    free_port,
    hear_ctrl_c,
    is_listening,
    kill_everything,
    with_node_local_flock,
)
from tests.training.runs import CLOCKED, wait_for

pytestmark = pytest.mark.workflow


def test_a_faulty_configuration_starts_no_job(tmp_path):
    project = Project.create(tmp_path, merge(BASELINE, {"training": {"epoch": 3}}))
    terminal = project.run(status=1)
    assert terminal.endswith("training.epoch: unknown setting. Did you mean `epochs`?\n")
    assert not project.output.exists()


def test_faulty_files_stop_the_run_before_any_training(tmp_path):
    tests = {
        name: {"source": f"{name}.en", "target": "test.de"} for name in ("short", "latin", "cut")
    }
    project = Project.create(tmp_path, merge(BASELINE, {"data": {"test": tests}}))
    (project.data / "short.en").write_text("one line\n")
    (project.data / "latin.en").write_bytes(b"fine\ncaf\xe9\n")
    (project.data / "cut.en").write_bytes(
        gzip.compress((project.data / "test.en").read_bytes())[:-20]
    )
    terminal = project.run("--cores=2", "--keep-going", "--retries=2", status=1)
    for message in (
        "short.en has 1 and",
        "test.de has 12",
        "latin.en, line 2",
        "cut.en is cut short",
    ):
        assert terminal.count(message) == 1
    assert terminal.splitlines()[-2].startswith("Error in read ")
    assert "Traceback" not in terminal and "Error in rule" not in terminal
    assert not project.attempts("train")
    assert set(project.attempts("read").values()) == {1}  # a user's error is not retried
    assert re.search(r"failed +read latin: .*line 2.* Log: .*\.log", project.nmt("status"))


def test_ctrl_c_a_second_run_and_kill_9(tmp_path):
    settings = merge(BASELINE, {"training": {"steps": 500}, "validation": {"every": 250}})
    project = Project.create(tmp_path, merge(settings, {"checkpoints": {"save_every": 70}}))
    first = project.start(start_new_session=True, preexec_fn=hear_ctrl_c)
    wait_for(lambda: project.step() >= 20)
    os.killpg(first.pid, signal.SIGSTOP)  # so that it is surely still at work
    assert "Another run is at work" in project.run(status=1)
    assert "running  train baseline.seed1" in project.nmt("status")
    os.killpg(first.pid, signal.SIGINT)
    os.killpg(first.pid, signal.SIGCONT)
    first.wait()
    wait_for(lambda: any(r.get("cause") == "SIGINT" for r in project.records("train")), 20)

    before, second = project.step(), project.start()
    wait_for(lambda: project.step() >= before + 100)
    kill_everything(second)
    second.wait()
    assert "Resuming from step" in project.run()

    (run,) = (run for run in project.mlflow_runs() if run["experiment"] == "toy")
    assert [step for step, _ in run["metrics"]["train/loss"]] == list(range(20, 501, 20))
    assert (run["status"], project.attempts("train")) == ("FINISHED", {"baseline.seed1": 3})


@pytest.mark.slow
def test_a_live_run_is_recognised_where_flock_always_succeeds(tmp_path):
    project = Project.create(tmp_path, merge(BASELINE, {"training": {"steps": 100_000}}))
    project.environment = with_node_local_flock()
    first = project.start(start_new_session=True)
    try:
        wait_for(lambda: project.step() >= 20)
        assert [*project.store.root.glob("state/*/*/worker0.lock@*")]
        os.killpg(first.pid, signal.SIGSTOP)
        refusal = f"Another run is at work in {project.output} (process {first.pid} on "
        assert refusal in project.run(status=1)
        assert "running  train baseline.seed1" in project.nmt("status")
        with pytest.raises(subprocess.CalledProcessError) as cleaning:
            project.nmt("clean", "--delete")
        assert refusal in cleaning.value.stderr
    finally:
        kill_everything(first)


@pytest.mark.slow
def test_records_reach_a_server_that_was_down_or_died_once_each(tmp_path):
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    project = Project.create(tmp_path, BASELINE | {"tracking": uri})

    def serve():
        options = [f"--port={port}", "--workers=1", "--backend-store-uri=sqlite:///server.db"]
        quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", *options]
        server = subprocess.Popen(command, cwd=tmp_path, env=os.environ | quiet)
        wait_for(lambda: is_listening(port))
        return server

    server = serve()
    try:
        run = project.start()
        wait_for(lambda: project.step() >= 20)
        subprocess.run([sys.executable, "-m", "nmt", "sync"], cwd=tmp_path, check=True)
        kill_everything(server)
        assert run.wait() == 0
        assert "MLflow could not be updated" in project.terminal
        assert project.store.scores.exists()

        server = serve()
        project.run()
        runs = project.mlflow_runs(uri)
    finally:
        kill_everything(server)
    (run,) = (run for run in runs if run["experiment"] == "toy")
    assert [step for step, _ in run["metrics"]["train/loss"]] == [20, 40, 60, 80, 100, 120]
    assert (run["status"], len(run["metrics"]["bleu/dev"])) == ("FINISHED", 1)
    assert project.attempts("train") == {"baseline.seed1": 1}
    assert not (project.output / "mlflow.db").exists()


@pytest.mark.slow
def test_twenty_kills_leave_the_results_of_an_unbroken_run(tmp_path):
    settings = merge(TWO_SYSTEMS, {"training": {"steps": 400}, "checkpoints": {"save_every": 15}})
    unbroken, project = (
        Project.create(tmp_path / name, settings) for name in ("unbroken", "broken")
    )
    unbroken.run()

    def progress(of):
        """Finished jobs, and hundreds of updates."""
        journals = (Journal(path).read() for path in of.store.journals.glob("*.jsonl"))
        points = {
            (i, r.get("step", 0) // 100) for i, records in enumerate(journals) for r in records
        }
        return len(list(of.store.root.glob("*/*/job.json"))) + sum(step > 0 for _, step in points)

    rng = random.Random(0)
    for moment in sorted(rng.choices(range(progress(unbroken) - 6), k=20)):
        run = project.start()
        wait_for(lambda: progress(project) >= moment, 300)  # noqa: B023
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(rng.uniform(0, 4))
        kill_everything(run)
        run.wait()
    print({stage: project.attempts(stage) for stage in ("train", "select", "backtranslate")})
    project.run()
    assert project.results() == unbroken.results()

    def curves(runs):
        clocked = (*CLOCKED, "seconds", "words_per_second")
        return sorted(
            (r["name"], k, v)
            for r in runs
            for k, v in r["metrics"].items()
            if not k.startswith(clocked)
        )

    assert curves(project.mlflow_runs()) == curves(unbroken.mlflow_runs())
