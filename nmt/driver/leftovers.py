"""What an output folder holds that its configuration no longer needs."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from nmt.driver.dag import Dag
from nmt.driver.run import take_run_lock
from nmt.plan.jobs import STAGE_VERSIONS
from nmt.storage import remove


def clean_up(dag: Dag, delete: bool) -> Iterator[str]:
    """Journals, logs and MLflow's store stay: they are small, and they are the record."""
    store, total = dag.store, 0
    with ExitStack() as stack:
        if delete:
            stack.callback(take_run_lock(store).release)
        for path in _unused(dag):
            size = sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())
            total += size
            yield f"{size / 1e6:10,.1f} MB  {path}"
            if delete:
                remove(path)
                for folder in path.relative_to(store.output).parents[:-1]:
                    with suppress(OSError):  # unless it has become empty
                        (store.output / folder).rmdir()
    if delete:
        yield f"Removed {total / 1e6:,.1f} MB."
    elif total:
        yield f"{total / 1e6:,.1f} MB is unused. Add --delete to remove it."
    else:
        yield "Nothing is unused."


def _unused(dag: Dag) -> list[Path]:
    store, jobs = dag.store, dag.plan.jobs
    results = [
        p for stage in STAGE_VERSIONS for p in (store.root / stage).glob("*") if p.name not in jobs
    ]
    # A current training may go on from the state of any other in its lineage.
    lineages = {job.arguments["lineage"] for job in jobs.values() if job.stage == "train"}
    states = [path for path in (store.root / "state").glob("*") if path.name not in lineages]
    drafts = [path for path in (store.root / "drafts").glob("*") if path.name not in jobs]

    systems = {run.system for run in dag.plan.runs}
    adopted = [
        Path(job.arguments["folder"]).resolve()
        for job in jobs.values()
        if job.stage == "adopt" and not job.arguments["hub"]
    ]
    published = [
        file
        for file in store.published_files()
        if file.exists()
        and store.system_of(file) not in systems
        and not any(map(file.resolve().is_relative_to, adopted))
    ]
    return sorted([*results, *states, *drafts, *published])
