"""Checking whether MLflow is up to date, without importing MLflow or contacting a server.

A complete sync writes a receipt with fingerprints of its sources (the plan and the journals) and of
the local MLflow store. Fingerprints use only file names, sizes and modification times, so the check
is fast.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlparse

from nmt.errors import UserError
from nmt.plan.plan import Plan
from nmt.plan.store import MODEL, Store
from nmt.storage import read_json, write_json
from nmt.tracking.database import ARTIFACTS, DATABASE

FORMAT = 1
# files that loading a model adds to its folder
_LEFT_BY_LOADING = ("__pycache__", "registered_model_meta")


def is_up_to_date(store: Store, plan: Plan) -> bool:
    """False if a sync has something to send, or to restore in the output folder's MLflow store."""
    return _read_receipt(store) == _receipt(store, plan, fingerprint_of_sources(store, plan))


def write_receipt(store: Store, plan: Plan, sources: str) -> None:
    """Record a complete sync. `sources` is `fingerprint_of_sources`, taken before the sync."""
    with suppress(OSError):  # without a receipt, the next run only syncs again
        write_json(_receipt_path(store), _receipt(store, plan, sources), FORMAT)


def is_database_untouched(store: Store) -> bool:
    """Whether `mlflow.db` is as the last complete sync left it."""
    return _read_receipt(store).get("database") == _stamp(store.output / DATABASE)


def fingerprint_of_sources(store: Store, plan: Plan) -> str:
    """A digest that changes when the plan or a journal changes, or when a model appears."""
    journals = [(path.name, _stamp(path)) for path in sorted(store.journals.glob("*.jsonl"))]
    selections = (plan.jobs[run.select] for run in plan.runs)
    models = [(store.result(job.stage, job.key) / MODEL).exists() for job in selections]
    names = sorted((key, job.name) for key, job in plan.jobs.items())
    return digest_of([plan.name, plan.tracking, names, journals, models])


def fingerprint_of_artifacts(uri: str, *without: str) -> str:
    """A digest of the file names and sizes under a `file:` URI. Names in `without` are skipped."""
    return digest_of(sorted(_sizes(local_path(uri), "", (*_LEFT_BY_LOADING, *without))))


def local_path(uri: str) -> Path:
    return Path(unquote(urlparse(uri).path))


def digest_of(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _receipt(store: Store, plan: Plan, sources: str) -> dict[str, str]:
    if plan.tracking:
        return {"sources": sources}
    artifacts = (store.output.resolve() / ARTIFACTS).as_uri()
    return {
        "sources": sources,
        "database": _stamp(store.output / DATABASE),
        "artifacts": fingerprint_of_artifacts(artifacts),
        "location": artifacts,  # the database's absolute paths go stale if the folder moves
    }


def _receipt_path(store: Store) -> Path:
    return store.root / "synced.json"


def _read_receipt(store: Store) -> dict[str, str]:
    try:
        return read_json(_receipt_path(store), FORMAT)
    except (OSError, UserError):
        return {}


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"


def _sizes(folder: str | Path, prefix: str, without: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (entry for entry in entries if entry.name not in without):
            if entry.is_dir(follow_symlinks=False):
                yield from _sizes(entry.path, f"{prefix}{entry.name}/", without)
            else:
                yield prefix + entry.name, entry.stat(follow_symlinks=False).st_size
