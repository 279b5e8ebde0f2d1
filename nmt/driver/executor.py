"""Monkey patches for faults in Snakemake's Slurm plugins that no option of theirs can avoid."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any

import snakemake_executor_plugin_slurm as batch_plugin
import snakemake_executor_plugin_slurm_jobstep as step_plugin

from nmt.driver.cluster import LostJobs
from nmt.driver.dag import Dag
from nmt.tracking.journal import Journal

_WHERE_SLURM_IS = ("SLURM_CONF", "SLURM_CONF_SERVER")
_OTHER_CLUSTER = ("cluster", "clusters", "slurm_cluster")  # resources naming another cluster
_MISSING_COMMAND = re.compile(r"No such file or directory: '(\w+)'|(\w+): (?:command )?not found")
# Words in Slurm's refusal of a request that it will never accept. Other refusals are retried.
_WRONG_REQUEST = re.compile(
    "invalid|unrecognized|not available|can ?not be satisfied|denied|exceeds|required|violates",
    re.IGNORECASE,
)


def repair_slurm_plugins(dag: Dag | None = None) -> None:
    """Apply all patches. `dag` is None for the user's own rules, whose jobs have no journals."""
    _quote_python()
    _pass_on_slurm_conf()
    _notice_lost_jobs()
    if dag:
        _record_refusals(dag)


def _quote_python() -> None:
    """Quote the path of Python, which the plugins write into each job's script unquoted."""
    if shlex.quote(sys.executable) != sys.executable:
        for executor in (batch_plugin.Executor, step_plugin.Executor):
            executor.get_python_executable = lambda _: shlex.quote(sys.executable)


def _pass_on_slurm_conf() -> None:
    """Keep the variables that some clusters need to find Slurm's configuration.

    The batch plugin deletes all `SLURM_*` variables when Snakemake itself runs in a job, and the
    job step plugin does so before each `srun`.
    """
    kept = {name: os.environ[name] for name in _WHERE_SLURM_IS if name in os.environ}
    delete_variables = batch_plugin.delete_slurm_environment

    def delete_other_variables() -> None:
        delete_variables()
        os.environ.update(kept)

    def start_step(call: str, env: dict[str, str], **options: Any) -> Any:
        return subprocess.Popen(call, env=env | kept, **options)

    batch_plugin.delete_slurm_environment = delete_other_variables
    step_plugin.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start_step})


def _notice_lost_jobs() -> None:
    """Report lost jobs to the plugin, which would otherwise wait for them for ever."""
    check_jobs, query = batch_plugin.Executor.check_active_jobs, batch_plugin.query_job_status
    lost_jobs, awaited = LostJobs(), dict[str, list[str]]()

    def check_active_jobs(executor: Any, submitted: list[Any]) -> AsyncIterator[Any]:
        awaited.clear()
        for info in submitted:
            if not any(map(info.job.resources.get, _OTHER_CLUSTER)):  # squeue omits other clusters
                awaited[info.external_jobid] = [*map(str, info.job.output)]
        return check_jobs(executor, submitted)

    async def query_job_status(*arguments: Any) -> tuple[dict[str, str] | None, float | None]:
        reported, seconds = await query(*arguments)
        # sacct reports `CANCELLED by 1000`, which the plugin takes for a job that still runs.
        states = {job: state.partition(" ")[0] for job, state in (reported or {}).items()}
        states |= lost_jobs.settle(awaited, states)
        return (states, seconds or 0.0) if states else (reported, seconds)

    batch_plugin.Executor.check_active_jobs = check_active_jobs
    batch_plugin.query_job_status = query_job_status


def _record_refusals(dag: Dag) -> None:
    """Write the reason into a job's journal if it cannot be submitted, as for any other failure."""
    report = batch_plugin.Executor.report_job_error

    def report_job_error(executor: Any, info: Any, msg: str | None = None, **more: Any) -> None:
        if msg and not info.external_jobid and (job := dag.job_of(info.job)):
            reason = _reason_for_refusal(msg)
            journal = Journal(dag.store.journal(job.key))
            journal.start(job.stage, job.name, {})
            text, final = explain_refusal(reason)
            journal.write("failure", text=text, final=final)
        report(executor, info, msg, **more)

    batch_plugin.Executor.report_job_error = report_job_error


def explain_refusal(reason: str) -> tuple[str, bool]:
    """Return the message for a job that Slurm refused, and whether a retry is pointless."""
    if missing := _MISSING_COMMAND.search(reason):
        return (
            f"Slurm's command {missing[1] or missing[2]} is not on the PATH. Start from a login "
            "node, with Slurm's module loaded."
        ), True
    # Slurm reports a full quota of queued jobs as a violation, but that quota frees up by itself.
    if _WRONG_REQUEST.search(reason) and "MaxSubmit" not in reason:
        return (
            f"Slurm refused the job: {reason}. Correct the rule's `slurm_account`, "
            "`slurm_partition` or other resources in the profile's config.yaml. `sinfo` lists the "
            "partitions."
        ), True
    return (
        f"Slurm refused the job: {reason}. If this happens again, check the rule's resources in "
        "the profile's config.yaml, and run `sinfo` to see whether Slurm is reachable."
    ), False


def _reason_for_refusal(message: str) -> str:
    """Extract Slurm's own message from the plugin's, which also quotes the whole command."""
    quoted = re.search(r"message was '(.*?)'\.\n", message, re.DOTALL)
    reason = quoted[1] if quoted else message.partition("exception: ")[2] or message
    return " ".join(reason.replace("\nsbatch: error:", ";").replace("sbatch: error:", "").split())
