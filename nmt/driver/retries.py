"""Keeping Snakemake from retrying a job that would only fail again in the same way."""

from typing import Any

from snakemake.jobs import Job as SnakemakeJob

from nmt.driver.dag import Dag
from nmt.driver.tail import JournalTail
from nmt.tracking.failures import is_final
from nmt.tracking.journal import Record, last_attempt


def never_retry_user_errors(dag: Dag) -> None:
    """Patch Snakemake so that a job is not retried once its journal records a `UserError`."""
    # Errors from earlier runs do not count, since the user may have fixed them.
    tails = {key: JournalTail(dag.store.journal(key)) for key in dag.due}
    attempts: dict[str, list[Record]] = {key: [] for key in tails}
    configured = SnakemakeJob.restart_times.fget

    def restart_times(snakemake_job: Any) -> int:
        if (job := dag.job_of(snakemake_job)) and job.key in tails:
            attempts[job.key] = last_attempt(attempts[job.key] + tails[job.key].read_new())
            if is_final(attempts[job.key]):
                return 0
        return configured(snakemake_job)

    SnakemakeJob.restart_times = property(restart_times)
