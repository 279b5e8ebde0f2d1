"""`nmt check` without a profile."""

import os
import signal

import pytest

from nmt.settings.loading import merge
from tests.project import BASELINE, Project, kill_everything
from tests.training.runs import wait_for

pytestmark = [pytest.mark.workflow, pytest.mark.slow]


def test_a_check_beside_a_live_run_changes_none_of_its_files(tmp_path):
    project = Project.create(tmp_path, merge(BASELINE, {"training": {"steps": 100_000}}))

    def files():
        found = (path for path in project.store.root.rglob("*") if path.is_file())
        # The run's relay has a process group of its own, so it goes on and writes synced.json.
        ours = (path for path in found if not {"check", "locks", "synced.json"} & {*path.parts})
        return {path: path.read_bytes() for path in ours}

    live = project.start(start_new_session=True)
    try:
        wait_for(lambda: project.step() >= 20)
        os.killpg(live.pid, signal.SIGSTOP)
        before, findings = files(), project.nmt("check", "--cores=2")
        assert files() == before
        step = project.step()
        os.killpg(live.pid, signal.SIGCONT)
        wait_for(lambda: project.step() > step)
    finally:
        kill_everything(live)
    for expected in ("2 workers sum 16 MB", "uses the prepared data", "tokens/s", "Ready to run."):
        assert expected in findings
    assert not (project.store.root / "check/.store").exists()


def test_a_training_that_would_fail_is_named(tmp_path):
    project = Project.create(tmp_path, merge(BASELINE, {"training": {"max_length": 1}}))
    terminal = project.check(status=1)
    assert "FAILED   training  baseline.seed1: " in terminal
    assert "more than `training.max_length`" in terminal


def test_a_missing_profile_is_named(tmp_path):
    terminal = Project.create(tmp_path, BASELINE).check("--profile=typo", status=1)
    assert "unknown  check     Snakemake could not run the jobs" in terminal
    assert "typo" in terminal
