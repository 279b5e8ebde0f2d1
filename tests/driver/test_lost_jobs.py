"""How the state of a doubtful job is settled. tests/cluster has the same against real Slurm."""

import subprocess

import pytest

from nmt.driver.cluster import LostJobs
from nmt.driver.executor import explain_refusal
from nmt.errors import TransientError, UserError
from nmt.tracking.failures import is_final, record_failure
from nmt.tracking.journal import Journal
from nmt.training.distributed.workers import Workers


@pytest.mark.parametrize(
    ("polls", "may_requeue", "finished", "expected"),
    [
        (["NODE_FAIL", "NODE_FAIL"], False, False, ["PENDING", "FAILED"]),
        (["NODE_FAIL", "RUNNING", "NODE_FAIL"], True, False, ["PENDING", "RUNNING", "PENDING"]),
        (["PREEMPTED", "PREEMPTED"], False, False, ["PENDING", "FAILED"]),
        (["PREEMPTED", "PREEMPTED"], True, False, ["PENDING", "PENDING"]),
        ([None, None], True, False, ["PENDING", "FAILED"]),
        ([None], True, True, ["COMPLETED"]),
        (["no answer"] * 3, True, False, [None] * 3),
    ],
)
def test_a_job_that_the_plugin_cannot_find(
    tmp_path, monkeypatch, polls, may_requeue, finished, expected
):
    answers = iter(polls)

    def job_states():
        if (state := next(answers)) == "no answer":
            raise subprocess.CalledProcessError(1, "squeue")
        return {"7": state} if state else {}

    monkeypatch.setattr("nmt.slurm.job_states", job_states)
    monkeypatch.setattr("nmt.slurm.requeue", lambda _: may_requeue)
    lost, outputs = LostJobs(), {"7": [tmp_path if finished else tmp_path / "missing"]}
    assert [lost.settle(outputs, {}).get("7") for _ in polls] == expected


@pytest.mark.parametrize(
    ("errors", "final"),
    [
        ([UserError("diverged"), TransientError("lost the first worker")], True),
        ([TransientError("stopped by SIGTERM")], False),
        ([RuntimeError("uncorrectable ECC error")], False),
        ([], False),
    ],
)
def test_only_a_users_error_is_final(tmp_path, errors, final):
    journal = Journal(tmp_path / "journal")
    for error in errors:
        record_failure(journal, error)
    assert is_final(journal.read()) == final


@pytest.mark.parametrize(
    ("reason", "final"),
    [
        ("invalid partition specified: typo", True),
        ("Requested node configuration is not available", True),
        ("Memory specification can not be satisfied", True),
        ("QOSMaxSubmitJobPerUserLimit; Job violates accounting/QOS policy", False),
        ("Zero Bytes were transmitted or received", False),
        ("Slurm backup controller in standby mode", False),
    ],
)
def test_only_a_wrong_request_to_slurm_is_final(reason, final):
    assert explain_refusal(reason)[1] == final


def test_losing_a_worker_is_not_final(tmp_path, monkeypatch):
    def reset(*_, **__):
        raise RuntimeError("Connection reset by peer")

    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr("torch.distributed.all_reduce", reset)
    with pytest.raises(UserError) as lost:
        Workers(size=2).wait()
    record_failure(journal := Journal(tmp_path / "journal"), lost.value)
    assert not is_final(journal.read())
