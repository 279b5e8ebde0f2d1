"""`--until` and `--omit-from`, in real Snakemake with jobs that only leave their markers."""

import subprocess
import sys

import pytest

from nmt.driver.bundle import SNAKEFILE
from nmt.settings.loading import merge
from tests.in_process import dag_of
from tests.project import TWO_SYSTEMS, Project

pytestmark = pytest.mark.workflow
SETTINGS = merge(TWO_SYSTEMS, {"systems": {"tuned": {"start": "baseline"}}})
WORKFLOW = f"""
from nmt.driver.dag import Dag
from nmt.driver.run import LiveRun

Dag.command = lambda *_, **__: "true"
LiveRun.start = LiveRun.finish = lambda *_, **__: None

include: {str(SNAKEFILE)!r}
"""
STAGES = ["read", "clean", "subwords", "inherit", "binarize", "backtranslate", "select", "score"]


@pytest.mark.parametrize(
    ("option", "stage"),
    [
        ("--until", "train"),
        pytest.param("--omit-from", "train", marks=pytest.mark.slow),
        *(
            pytest.param(option, stage, marks=pytest.mark.slow)
            for option in ("--until", "--omit-from")
            for stage in (*STAGES, "publish")
        ),
    ],
)
def test_a_part_of_the_dag(tmp_path, option, stage):
    project = Project.create(tmp_path, SETTINGS)
    (tmp_path / "Snakefile").write_text(WORKFLOW)
    profile = f"--workflow-profile={SNAKEFILE.parent / 'profiles/default'}"
    command = [
        "snakemake",
        "all",
        profile,
        "--cores=8",
        f"--configfile={project.config}",
        option,
        stage,
    ]
    done = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()

    jobs = dag_of(project.config).plan.jobs
    edges = [(key, job.key) for job in jobs.values() for key in job.inputs + job.after]
    edges = edges if option == "--omit-from" else [(after, before) for before, after in edges]
    reached = {key for key, job in jobs.items() if job.stage == stage}
    while more := {end for start, end in edges if start in reached} - reached:
        reached |= more
    ran = {marker.parent.name for marker in project.store.root.glob("*/*/*.done")}
    assert ran == (reached if option == "--until" else jobs.keys() - reached)
