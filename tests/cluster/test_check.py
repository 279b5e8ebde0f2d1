"""`nmt check --profile slurm`, on a sound cluster and on faulty ones."""

import re
import signal
import subprocess

import pytest

from nmt import slurm
from nmt.check import watch
from nmt.check.findings import Status, Topic
from nmt.check.session import Check
from nmt.driver.dag import OUTPUT_VARIABLE, Dag
from nmt.settings.loading import merge
from tests.cluster.sites import (
    PROFILE,
    filter_submissions,
    forbid_requeueing,
    on_cluster,
    reconfigure,
)
from tests.project import BASELINE, hear_ctrl_c, with_node_local_flock
from tests.training.runs import wait_for

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]


def findings(terminal):
    """The text of the findings, by status and topic."""
    found = {}
    for status, topic, text in re.findall(
        r"^(ok|warning|unknown|FAILED) +(\w+) +(.*)", terminal, re.M
    ):
        found[status, topic] = found.get((status, topic), "") + text + "\n"
    return found


def assert_no_job_is_left():
    assert {job.state for job in slurm.my_jobs()} <= {"COMPLETING"}


@pytest.mark.parametrize(
    "cluster", ["linuxproc", pytest.param("cgroup", marks=pytest.mark.slow)], indirect=True
)
def test_a_sound_cluster_passes(cluster, tmp_path):
    project = on_cluster(tmp_path / "it's größer", BASELINE, nodes=2, gpu=2)
    found = findings(project.check(*PROFILE))
    sound = "slurm", "files", "locks", "workers", "requeue", "data", "training"
    assert found.keys() == {("warning", "gpus"), *(("ok", topic) for topic in sound)}
    assert "average, binarize, clean, select, subwords, tokenize, train: " in found["ok", "slurm"]
    assert found["ok", "locks"].startswith("n1, n2: ")
    assert re.search(r"on 2 × cpu, at [\d,]+ target tokens/s", found["ok", "training"])
    assert {job.seconds for job in slurm.my_jobs(ended=True)} == {30 * 60}
    assert_no_job_is_left()


def test_a_wrong_partition_unusable_gpus_and_local_locks_are_named(cluster, tmp_path):
    project = on_cluster(tmp_path, merge(BASELINE, {"training": {"device": "auto"}}))
    project.environment = with_node_local_flock()
    profile = tmp_path / "slurm/config.yaml"
    wrong = "default-resources:\n  slurm_partition: typo\n"
    text = profile.read_text().replace("default-resources:\n", wrong)
    profile.write_text(text.replace("  train:\n", "  train:\n    slurm_partition: main\n"))
    found = findings(project.check(*PROFILE, status=1))
    assert re.search("clean.*invalid partition specified: typo", found["FAILED", "slurm"])
    assert found["ok", "slurm"].startswith("train: ")
    assert re.search("Slurm gave this job GPUs.*TORCH=cu126", found["FAILED", "gpus"])
    assert re.search("does not hold.*heartbeat files, which do work", found["warning", "locks"])
    assert_no_job_is_left()


@pytest.mark.slow
def test_a_partitions_time_limit_and_forbidden_requeueing_are_named(cluster, tmp_path):
    project = on_cluster(tmp_path, BASELINE, slurm_partition="main")
    reconfigure("PartitionName=short Nodes=ALL MaxTime=200 State=UP Default=YES")
    forbid_requeueing()
    found = findings(project.check(*PROFILE, status=1))
    assert re.match("select: .* short: PartitionTimeLimit", found["FAILED", "slurm"])
    assert "does not let a job requeue itself" in found["warning", "requeue"]
    assert_no_job_is_left()


@pytest.mark.slow
def test_a_wrong_account_is_named_once_for_all_rules(cluster, tmp_path):
    project = on_cluster(tmp_path, BASELINE)
    filter_submissions('if job.account == "typo" then return slurm.ESLURM_INVALID_ACCOUNT end')
    terminal = project.check(*PROFILE, "--default-resources=slurm_account=typo", status=1)
    (line,) = findings(terminal)["FAILED", "slurm"].splitlines()
    assert re.match("average, .*, train: .*Invalid account.*`slurm_account`", line)


@pytest.mark.slow
def test_a_busy_cluster_and_ctrl_c_leave_no_job(cluster, tmp_path):
    project = on_cluster(tmp_path, BASELINE)
    filling = ["--parsable", "--nodes=2", "--exclusive", "--output=/dev/null", "--wrap=sleep 600"]
    other = subprocess.check_output(["sbatch", *filling], text=True).strip()
    found = findings(project.check(*PROFILE, "--wait=0.3", status=1))
    assert "did not start in 0.3 minutes" in found["unknown", "slurm"]
    assert [job.id for job in slurm.my_jobs()] == [other]

    check = project.start(*PROFILE, command="check", preexec_fn=hear_ctrl_c)
    wait_for(lambda: len(slurm.my_jobs()) > 1)
    check.send_signal(signal.SIGINT)
    assert check.wait() == 1
    assert "was interrupted" in findings(project.terminal)["unknown", "check"]
    assert [job.id for job in slurm.my_jobs()] == [other]


def with_task_prolog(folder, script):
    """Slurm runs this before each task, and takes the variables that it prints."""
    (prolog := folder / "prolog").write_text(f"#!/bin/sh\n{script}\n")
    prolog.chmod(0o755)
    reconfigure(f"TaskProlog={prolog}")


@pytest.mark.slow
def test_nodes_that_cannot_load_the_environment_are_named(cluster, tmp_path):
    project = on_cluster(tmp_path, BASELINE)
    with_task_prolog(tmp_path, "echo export PYTHONHOME=/not/mounted")
    found = findings(project.check(*PROFILE, status=1))
    assert re.search("train: The job ended as FAILED.*all nodes share", found["FAILED", "files"])


@pytest.mark.slow
def test_a_node_that_never_answers_is_given_up(cluster, tmp_path, monkeypatch):
    project = on_cluster(tmp_path, BASELINE, nodes=2, gpu=2)
    with_task_prolog(tmp_path, '[ "$SLURM_NODEID" != 1 ] || sleep 300')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(OUTPUT_VARIABLE, "")
    monkeypatch.setitem(watch.TIMEOUT_MINUTES, Topic.FILES, 1)
    found = Check(Dag.from_config([project.config], {}), wait_minutes=5).run(PROFILE)
    (failure,) = (f for f in found if (f.status, f.place) == (Status.FAILED, "train"))
    assert "gave no answer" in failure.text
    assert_no_job_is_left()
