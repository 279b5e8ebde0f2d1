"""Runs one job of the plan: `python -m nmt.stages STAGE KEY`, in the output folder."""

import argparse
import logging
import platform
import sys
import time
from contextlib import suppress
from importlib import import_module, metadata
from pathlib import Path

from pydantic import ConfigDict, validate_call

import nmt
from nmt.importing import heavy_imports
from nmt.locks import Lock
from nmt.plan.jobs import JOB_FORMAT, RECEIPT, Job
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.stages.context import Context
from nmt.storage import commit, remove, write_json
from nmt.tracking.failures import record_failure, start_logging
from nmt.tracking.journal import Journal

PACKAGES = ("torch", "sentencepiece", "sacremoses", "sacrebleu", "numpy")
log = logging.getLogger(__name__)

# A stage's annotations turn the plan's JSON back into paths and settings.
_with_typed_arguments = validate_call(config=ConfigDict(arbitrary_types_allowed=True))


def run_job(job: Job, store: Store, threads: int, submitted: bool) -> bool:
    """Make the job's result, unless an attempt that overlapped this one already has."""
    result, draft = store.result(job.stage, job.key), store.draft(job.key)
    journal = Journal(store.journal(job.key))
    log.info("%s %s", job.stage, job.name)
    with Lock(store.lock(job.key)):
        # Publishing is repeated on request, since its work lies outside its result.
        if (result / RECEIPT).exists() and job.stage != "publish":
            log.warning("A result is made once, so this one stays. To redo it, delete %s", result)
            return True
        try:
            began = time.monotonic()
            journal.start(job.stage, job.name, _versions())
            remove(draft)
            draft.mkdir(parents=True)
            with heavy_imports():
                run = _with_typed_arguments(import_module(f"nmt.stages.{job.stage}").run)
            run(Context(job.key, draft, store, journal, threads, submitted), **job.arguments)
            write_json(draft / RECEIPT, {"name": job.name, "arguments": job.arguments}, JOB_FORMAT)
            journal.write("end", seconds=time.monotonic() - began)
            result.parent.mkdir(exist_ok=True)
            commit(draft, result)
        except (Exception, KeyboardInterrupt) as error:
            remove(draft)
            record_failure(journal, error)
            return False
    return True


def _versions() -> dict[str, str]:
    versions = {"nmt": nmt.__version__, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def parse_arguments() -> argparse.Namespace:
    """The command line that every rule gives its job."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage")
    parser.add_argument("key")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--submitted", action="store_true")
    return parser.parse_args()


def main() -> None:
    given, store = parse_arguments(), Store(Path())
    job = Plan.load(store).jobs.get(given.key)
    if job is None or job.stage != given.stage:
        sys.exit("Error: the latest plan has no such job.")
    start_logging(Journal(store.journal(job.key)))
    sys.exit(not run_job(job, store, given.threads, given.submitted))


if __name__ == "__main__":
    main()
