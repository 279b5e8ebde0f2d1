"""As in `nmt run CONFIG -n | head`, the reader of the output has exited."""

import os
import signal
import subprocess

import pytest

from tests.project import BASELINE, Project

pytestmark = pytest.mark.workflow

RULES = """
rule copy:
    input: "my data/dev.en"
    output: "my data/made.en"
    shell: "cp {input:q} {output:q}"
"""


def into_closed_pipe(project, *arguments):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*project.program, "run", project.config, "--cores=1", *arguments]
    with os.fdopen(writing, "wb") as pipe:
        done = subprocess.run(command, cwd=project.folder, stdout=pipe, stderr=subprocess.PIPE)
    assert b"Traceback" not in done.stderr and b"Error" not in done.stderr, done.stderr.decode()
    return done.returncode


def test_a_dry_run_ends_quietly(tmp_path):
    assert into_closed_pipe(Project.create(tmp_path, BASELINE), "-n") == -signal.SIGPIPE


def test_a_dry_run_of_own_rules_ends_quietly(tmp_path):
    project = Project.create(tmp_path, BASELINE)
    (tmp_path / "my.smk").write_text(RULES)
    project.change(rules="my.smk", data={"dev": {"source": "made.en"}})
    assert into_closed_pipe(project, "-n") == 128 + signal.SIGPIPE


def test_a_real_run_finishes_its_jobs(tmp_path):
    project = Project.create(tmp_path, BASELINE)
    assert into_closed_pipe(project, "--until", "read") == 0
    assert len(list(project.store.root.glob("read/*/*.done"))) == 2
