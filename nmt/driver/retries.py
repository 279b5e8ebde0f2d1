"""Keeping Snakemake from retrying a job that would only fail again in the same way."""

from typing import Any

from snakemake.jobs import Job as SnakemakeJob

from nmt.driver.dag import Dag
from nmt.tracking.failures import is_final
from nmt.tracking.journal import Journal, last_attempt


def never_retry_user_errors(dag: Dag) -> None:
    """From now on, a job has no retries left once its journal records a user's error."""
    journals = {key: dag.store.journal(key) for key in dag.plan.jobs}
    # What earlier runs recorded does not count: the user may have put it right since.
    offsets = {key: path.stat().st_size if path.exists() else 0 for key, path in journals.items()}
    configured = SnakemakeJob.restart_times.fget

    def restart_times(snakemake_job: Any) -> int:
        if job := dag.job_of(snakemake_job):
            records, _ = Journal(journals[job.key]).read_from(offsets[job.key])
            if is_final(last_attempt(records)):
                return 0
        return configured(snakemake_job)

    SnakemakeJob.restart_times = property(restart_times)
