"""`nmt redo`: discarding results, so that the next run makes them again."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from nmt.driver.cluster import cancel_orphans
from nmt.driver.dag import Dag
from nmt.driver.run import no_other_run
from nmt.errors import UserError, listing
from nmt.locks import Lock
from nmt.plan.history import archive_journal, state_of
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.storage import remove, size_of


def discard(dag: Dag, stage: str, name: str | None, delete: bool) -> Iterator[str]:
    """List the chosen results and all that was made from them. With `delete`, remove them.

    The published files stay until the next run has made their replacements.
    """
    store, following = dag.store, dag.plan.downstream(_chosen(dag.plan, stage, name))
    with no_other_run(store) if delete else nullcontext():
        jobs = [job for job in following if any(map(Path.exists, _paths(job, store)))]
        if delete:
            cancel_orphans(store)
            _refuse_running(following, store)
        for job in jobs:
            yield f"{sum(map(size_of, _paths(job, store))) / 1e6:10,.1f} MB  {job.stage} {job.name}"
        # The last job goes first, so that an interruption leaves nothing that has lost its inputs.
        for job in reversed(jobs) if delete else ():
            for path in _paths(job, store):
                remove(path)
            archive_journal(job, store)
    if not jobs:
        yield "None of these results has been made yet, so there is nothing to discard."
    elif delete:
        yield "Discarded. The next run makes them again."
    else:
        yield "Add --delete to discard these. The next run then makes them again."


def _chosen(plan: Plan, stage: str, name: str | None) -> list[str]:
    """The keys of the stage's jobs that are called `name`, or of all of them if that is None.

    If no job has exactly that name, it is used as a prefix: `baseline` selects `baseline.seed1`.
    """
    jobs = [job for job in plan.jobs.values() if job.stage == stage]
    if not jobs:
        stages = dict.fromkeys(job.stage for job in plan.jobs.values())
        raise UserError(f"This experiment has no stage `{stage}`. Use one of: {', '.join(stages)}.")
    chosen = [job.key for job in jobs if name in (None, job.name)]
    chosen = chosen or [job.key for job in jobs if job.name.startswith(f"{name}.")]
    if not chosen:
        names = listing(dict.fromkeys(job.name for job in jobs))
        raise UserError(f"No job of the stage `{stage}` is called `{name}`. Use one of: {names}.")
    return chosen


def _paths(job: Job, store: Store) -> list[Path]:
    """The folders to delete for a job.

    For a training, they include the checkpoints of all trainings that differ from it only in
    length. Otherwise it would resume from one of those.
    """
    state = state_of(job, store)
    return [*([state.parent] if state else []), store.result(job.stage, job.key)]


def _refuse_running(jobs: list[Job], store: Store) -> None:
    for job in jobs:
        if store.draft(job.key).exists() and Lock(store.lock(job.key)).is_held():
            raise UserError(
                f"{job.stage} {job.name} is still running, although its Snakemake has ended. "
                "Wait for it, or stop it."
            )
