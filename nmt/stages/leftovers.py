"""Clears the leftovers of a job's earlier attempts before it runs again."""

from pathlib import Path

from nmt.locks import Lock
from nmt.plan.damage import faults_in, is_whole
from nmt.plan.history import archive_journal, state_of
from nmt.plan.jobs import Job
from nmt.plan.receipts import InputDigests, Receipt, sizes_in
from nmt.plan.store import FORMAT, Store
from nmt.plan.survey import Survey
from nmt.storage import read_json_or_empty, remove, write_json
from nmt.tracking.journal import Journal


def clear_leftovers(job: Job, store: Store, survey: Survey, made_from: InputDigests) -> None:
    """Remove the job's damaged result, and clear its journal and checkpoints unless it resumes.

    An intact but out-of-date result (see `Survey.is_stale`) stays until the new one replaces it. If
    it were removed and the job then failed, nothing would show that the results made from it are
    out of date too.
    """
    result = store.result(job.stage, job.key)
    has_ended = any(record["kind"] == "end" for record in Journal(store.journal(job.key)).read())
    starts_afresh = has_ended and job.stage != "publish"
    if state := state_of(job, store):
        had_begun = has_ended or _has_checkpoint(state)
        # The trainings of a lineage share inputs and checkpoints, so if the inputs have changed,
        # all their checkpoints are removed.
        lineage, record = state.parent, state.with_name("made_from.json")
        with Lock(store.lock(lineage.name)):
            if survey.have_inputs_changed(job, read_json_or_empty(record, FORMAT)):
                remove(lineage)
            write_json(record, made_from, FORMAT)
        if not _holds_kept_files(state, result):
            remove(state)
        starts_afresh = had_begun and not _has_checkpoint(state)
    if starts_afresh:
        archive_journal(job, store)
    if not survey.is_stale(job):
        remove(result)


def _has_checkpoint(state: Path) -> bool:
    return any(map(is_whole, state.glob("checkpoint.*.pt")))


def _holds_kept_files(state: Path, result: Path) -> bool:
    """Whether a training's state folder still has its result's weights and validations intact.

    The result's files are hard links to these, so a file truncated in one is truncated in both.
    """
    receipt = Receipt.read(result)
    sizes = (receipt and receipt.sizes) or {}
    for name in sizes or [*sizes_in(result), *faults_in(result, "train")]:
        if name.startswith("validations/") or Path(name).match("weights.[0-9]*"):
            file = state / Path(name).name
            if not file.exists() or not is_whole(file) or file.stat().st_size < sizes.get(name, 0):
                return False
    return True
