import shlex
import signal
import subprocess

import pytest

from nmt.settings.loading import merge
from nmt.slurm import job_states, parse_duration
from tests.cluster.sites import PROFILE, forbid_requeueing, on_cluster, reconfigure
from tests.own_rules import assert_example_is_made, write_example
from tests.project import BASELINE, TWO_SYSTEMS, Project
from tests.training.runs import wait_for

pytestmark = pytest.mark.xdist_group("slurm")
each_proctrack = pytest.mark.parametrize("cluster", ["linuxproc", "cgroup"], indirect=True)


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
    (job, *_), *_ = slurm_jobs("tokenize", "--states=all")
    assert f"tokenize toy: submitted as Slurm job {job}\n" in project.terminal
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
def test_a_users_error_is_neither_retried_nor_requeued(cluster, tmp_path):
    diverging = {"training": {"learning_rate": 1e6}, "checkpoints": {"save_every": 1}}
    project = on_cluster(tmp_path, merge(BASELINE, diverging), nodes=2, gpu=2)
    project.run("--cores=1", "--until=binarize")
    refused = project.run(*PROFILE, "--set-resources=train:slurm_partition=typo", status=1)
    assert "Error in train baseline.seed1: Slurm refused the job: invalid partition" in refused
    assert project.attempts("train") == {"baseline.seed1": 1}
    assert "Training diverged at step" in project.run(*PROFILE, status=1)
    assert project.attempts("train") == {"baseline.seed1": 2}


@pytest.mark.slurm
@pytest.mark.slow
def test_lost_jobs_are_retried_where_requeueing_is_forbidden(cluster, tmp_path):
    project = on_cluster(tmp_path, long_training(1500))
    project.run("--cores=1", "--until=binarize")
    forbid_requeueing()
    run = project.start(*PROFILE)

    def training_job(attempt):
        wait_for(lambda: project.attempts("train")["baseline.seed1"] == attempt, 300)
        before = project.step()
        wait_for(lambda: project.step() > before)
        listing = ["squeue", "--noheader", "--states=running", "--format=%i %N"]
        return subprocess.check_output(listing, text=True).split()

    failed, node = training_job(1)
    subprocess.run(["scontrol", "update", f"node={node}", "state=down", "reason=test"], check=True)
    vanished, _ = training_job(2)
    run.send_signal(signal.SIGSTOP)  # so that Snakemake misses the end of the job
    reconfigure("MinJobAge=2")
    subprocess.run(["scancel", vanished], check=True)
    wait_for(lambda: vanished not in job_states(), 240)
    run.send_signal(signal.SIGCONT)

    assert run.wait() == 0, project.terminal
    assert f"Job {failed} has failed: NODE_FAIL" in project.terminal
    assert f"Job {vanished} has failed: it left the queue" in project.terminal
    assert len(list(project.output.glob("logs/baseline.seed1/train.*.log.*"))) == 3


@pytest.mark.slurm
@pytest.mark.slow
def test_snakemake_under_sbatch_keeps_slurm_conf(cluster, tmp_path):
    project = on_cluster(tmp_path, BASELINE)
    driver = shlex.join(map(str, [*project.program, "run", project.config, *PROFILE]))
    submit = ["sbatch", "--wait", "--output=terminal.txt", f"--wrap={driver} --until=clean"]
    assert subprocess.run(submit, cwd=tmp_path).returncode == 0, project.terminal
    assert slurm_jobs("clean", "--states=all")


@pytest.mark.slurm
@pytest.mark.slow
def test_the_users_own_rules_run_through_slurm(cluster, tmp_path):
    project = write_example(on_cluster(tmp_path, BASELINE))
    project.change(training={"device": "cpu"})
    project.run(*PROFILE)
    assert_example_is_made(project)
    assert slurm_jobs("short_pairs", "--states=all") and slurm_jobs("count_words", "--states=all")
