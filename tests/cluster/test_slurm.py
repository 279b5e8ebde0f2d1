import subprocess

import pytest
import yaml

from nmt.settings.loading import merge
from nmt.slurm import parse_duration
from tests.project import BASELINE, ROOT, TWO_SYSTEMS, Project
from tests.training.runs import wait_for

pytestmark = pytest.mark.xdist_group("slurm")
each_proctrack = pytest.mark.parametrize("cluster", ["linuxproc", "cgroup"], indirect=True)
PROFILE = ("--profile", "slurm")


def on_cluster(folder, settings, **train):
    """A project with the shipped profile, polling faster and with these training resources."""
    project = Project.create(folder, settings)
    changes = {
        "set-resources": {"train": train},
        "set-threads": dict.fromkeys(["train", "backtranslate", "select", "translate"], 1),
        "slurm-init-seconds-before-status-checks": 1,
        "seconds-between-status-checks": 1,
    }
    profile = merge(yaml.safe_load((ROOT / "slurm/config.yaml").read_text()), changes)
    (folder / "slurm").mkdir()
    (folder / "slurm/config.yaml").write_text(yaml.safe_dump(profile))
    return project


def slurm_jobs(rule, *options):
    """(id, nodes, resources) of the jobs of a rule."""
    fields = "--Format=JobID:|,NumNodes:|,tres-alloc:|,Comment:"
    listing = subprocess.check_output(["squeue", "--noheader", fields, *options], text=True)
    rows = [line.split("|") for line in listing.splitlines()]
    return [row[:3] for row in rows if row[3].startswith(f"rule_{rule}")]


def causes(project):
    return [record["cause"] for record in project.records("train") if record["kind"] == "pause"]


def long_training(steps):
    return merge(BASELINE, {"training": {"steps": steps}, "validation": {"every": 500}})


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0:59", 59), ("12:00", 720), ("1:02:03", 3723), ("2-00:00:01", 172_801), ("UNLIMITED", None)],
)
def test_slurms_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.slurm
@pytest.mark.parametrize(
    ("system", "trainings", "decoding"),
    [
        ("baseline", 1, "translate"),
        pytest.param("backtranslated", 2, "backtranslate", marks=pytest.mark.slow),
    ],
)
def test_the_dag_runs_through_slurm_with_training_on_two_nodes(
    cluster, installed, tmp_path, system, trainings, decoding
):
    settings = merge(TWO_SYSTEMS, {"data": {"test": {"blind": None}}})
    settings["systems"] = {system: settings["systems"][system]}
    project = on_cluster(tmp_path / "it's größer", settings, nodes=2, gpu=2)
    project.use(installed)
    run = project.start(*PROFILE)
    wait_for(lambda: project.attempts("read"))
    project.config.write_text("edited: while the run is in flight")
    assert run.wait() == 0, project.terminal

    assert f"{system}\t1\tselected\tnews\tbleu" in project.store.scores.read_text()
    assert project.terminal.count("on 2 × cpu") == trainings
    assert [nodes for _, nodes, _ in slurm_jobs("train", "--states=all")] == ["2"] * trainings
    assert not slurm_jobs("read", "--states=all")
    for rule, wants_gpu in {"train": 1, decoding: 1, "tokenize": 0}.items():
        job, *_ = slurm_jobs(rule, "--states=all")[0]
        shown = subprocess.check_output(["scontrol", "show", "job", job], text=True)
        assert ("gres:gpu" in shown or "gres/gpu" in shown) == wants_gpu


@pytest.mark.slurm
@pytest.mark.slow
@each_proctrack
def test_a_training_outlasts_more_time_limits_than_there_are_retries(cluster, tmp_path):
    settings = merge(long_training(None), {"training": {"minutes": 2}})
    project = on_cluster(tmp_path, settings, runtime=1, nodes=2, gpu=2)
    project.run(*PROFILE, "--retries=0")
    assert causes(project).count("the time limit") >= 3
    assert len(slurm_jobs("train", "--states=all")) == 1


@pytest.mark.slurm
@pytest.mark.slow
@each_proctrack
def test_cancelled_requeued_preempted_and_orphaned_jobs_change_nothing(cluster, tmp_path):
    unbroken = Project.create(tmp_path / "unbroken", long_training(1000))
    unbroken.run("--cores=2")
    project = on_cluster(tmp_path / "broken", long_training(1000), nodes=2, gpu=2)

    def training_job(attempt):
        """Wait until this attempt has made progress."""
        wait_for(lambda: project.attempts("train")["baseline.seed1"] == attempt, 240)
        before = project.step()
        wait_for(lambda: project.step() > before)
        ((job, *_),) = slurm_jobs("train", "--states=running")
        return job

    run = project.start(*PROFILE)
    subprocess.run(["scancel", training_job(1)], check=True)
    subprocess.run(["scontrol", "requeue", training_job(2)], check=True)
    subprocess.run(["scancel", "--signal=USR1", training_job(3)], check=True)
    training_job(4)
    urgent = ["--partition=urgent", "--nodes=2", "--gpus=4", "--exclusive", "--output=/dev/null"]
    subprocess.run(["sbatch", *urgent, "--wrap=true"], check=True)
    orphan = training_job(5)
    run.kill()
    run.wait()
    assert f"an earlier run left: {orphan}" in project.run(*PROFILE)

    assert causes(project) == ["SIGTERM", "SIGTERM", "SIGUSR1", "SIGTERM", "SIGTERM"]
    steps = [r["step"] for r in project.records("train") if "train/loss" in r.get("values", ())]
    assert steps == list(range(20, 1001, 20))  # nothing was trained twice
    weights = "baseline/model/model.safetensors"
    assert project.results()[weights] == unbroken.results()[weights]


@pytest.mark.slurm
@pytest.mark.slow
def test_a_real_error_is_not_retried_for_ever(cluster, tmp_path):
    project = on_cluster(tmp_path, merge(BASELINE, {"training": {"learning_rate": 1e6}}))
    assert "Training diverged at step" in project.run(*PROFILE, status=1)
    assert project.attempts("train") == {"baseline.seed1": 4}
    assert len(list(project.output.glob("logs/baseline.seed1/train.*.log.*"))) == 4
