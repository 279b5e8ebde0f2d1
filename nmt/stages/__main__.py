"""Runs one job of the plan: `python -m nmt.stages STAGE KEY`, in the output folder."""

import argparse
import logging
import platform
import sys
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module, metadata
from pathlib import Path

import nmt
from nmt.errors import UserError, exit_on_user_error
from nmt.importing import heavy_imports
from nmt.locks import Lock
from nmt.plan.arguments import STAGES
from nmt.plan.damage import is_whole
from nmt.plan.history import copy_journal
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan
from nmt.plan.receipts import InputDigests, Receipt, differs_from
from nmt.plan.store import Store
from nmt.plan.survey import Survey
from nmt.stages.context import Context
from nmt.stages.leftovers import clear_leftovers
from nmt.storage import commit, remove
from nmt.tracking.failures import record_failure, start_logging
from nmt.tracking.journal import Journal

PACKAGES = ("torch", "sentencepiece", "sacremoses", "sacrebleu", "numpy")
_CORRECTED = (
    "This result differs from the one that an earlier version of nmt stored, so everything that "
    "was made from it will be made again."
)
log = logging.getLogger(__name__)


def run_job(
    job: Job, store: Store, threads: int, submitted: bool, plan: Plan | None = None
) -> bool:
    """Run a job, unless it already has a usable result. Return whether it has one afterwards.

    If a `plan` is given, the results that the job reads are checked first.
    """
    result, draft = store.result(job.stage, job.key), store.draft(job.key)
    journal = Journal(store.journal(job.key))
    log.info("%s %s", job.stage, job.name)
    alone = replace(job, inputs=[], after=[])
    plan = plan or Plan(job.name, None, {job.key: alone}, [], job.key)
    with Lock(store.lock(job.key)):
        survey = Survey(plan, store, plan.jobs[job.key])
        # `publish` always runs when it is asked to, since it writes outside its result.
        if not survey.problem(job) and job.stage != "publish":
            log.info("The stored result is intact and its inputs are unchanged, so it is kept.")
            return True
        try:
            began = time.monotonic()
            made_from = _start(plan.jobs[job.key], store, survey, journal)
            remove(draft)
            draft.mkdir(parents=True)
            with heavy_imports():
                run = import_module(f"nmt.stages.{job.stage}").run
            run(
                Context(job.key, draft, store, journal, threads, submitted),
                job.given(STAGES[job.stage]),
            )
            _check_kept_weights(job, draft)
            receipt = Receipt.of(job, draft, made_from)
            if earlier := Receipt.read(result):
                differs = differs_from(draft, result)
                receipt = replace(receipt, is_corrected=differs or earlier.is_corrected)
                if differs and earlier.revision < receipt.revision:
                    journal.notice(_CORRECTED)
            journal.write("end", seconds=time.monotonic() - began)
            replace(receipt, journal_bytes=copy_journal(store.journal(job.key), draft)).write(draft)
            result.parent.mkdir(exist_ok=True)
            commit(draft, result)
        except (Exception, KeyboardInterrupt) as error:
            remove(draft)
            record_failure(journal, error)
            return False
    return True


def _check_kept_weights(job: Job, result: Path) -> None:
    """Raise an error if a training's weights are truncated, before they are recorded as valid."""
    for file in result.glob("weights.*.safetensors"):
        if not is_whole(file):
            raise UserError(
                f"{file.name} is cut short in the saved state of this training. To train again "
                f"from the start, run `nmt redo CONFIG train {job.name} --delete`."
            )


def _start(job: Job, store: Store, survey: Survey, journal: Journal) -> InputDigests:
    """Check the job's inputs, clear what earlier attempts left, and log the start in its journal.

    The earlier result is removed only if the inputs are usable. Return the inputs' digests.
    """
    try:
        made_from = survey.check_needs(job)
        clear_leftovers(job, store, survey, made_from)
    finally:  # start the attempt even on an error, so that the error is recorded in it
        journal.start(job.stage, job.name, _versions())
    return made_from


def _versions() -> dict[str, str]:
    versions = {"nmt": nmt.__version__, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def parse_arguments() -> argparse.Namespace:
    """Parse the command line with which every rule starts its job."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage")
    parser.add_argument("key")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--submitted", action="store_true")
    return parser.parse_args()


def main() -> None:
    given, store = parse_arguments(), Store(Path())
    with exit_on_user_error():
        plan = Plan.load(store)
    job = plan.jobs.get(given.key)
    if job is None or job.stage != given.stage:
        sys.exit(
            "Error: the latest plan has no such job. Start the experiment again with `nmt run`."
        )
    start_logging(Journal(store.journal(job.key)))
    sys.exit(not run_job(job, store, given.threads, given.submitted, plan))


if __name__ == "__main__":
    main()
