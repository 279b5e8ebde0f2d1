"""Download a file, resuming an interrupted attempt, and verify its checksum."""

import shutil
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import Request, urlopen

import nmt
from nmt.corpus.files import sha256_of
from nmt.errors import TransientError, UserError
from nmt.plan.arguments.text import Download
from nmt.plan.store import FORMAT
from nmt.stages.context import Context
from nmt.storage import read_json_or_empty, write_json


def run(job: Context, given: Download) -> None:
    url, path, partial = given.url, job.output / "file", job.store.partial_download(job.key)
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        _fetch(url, partial)
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        alternative = (
            "fetch the files yourself and give their paths"
            if given.is_named
            else "point `data.root` at a folder that holds the files"
        )
        raise TransientError(
            f"Cannot download {url} ({error}). Check the address and the network, or {alternative}."
        ) from None
    partial.replace(path)
    found = sha256_of(path)
    if given.sha256 not in (None, found):
        raise UserError(
            f"{url} has the SHA-256 {found}, but `data.checksums` expects {given.sha256}. "
            "Try again, or correct the checksum if the file has changed."
        )
    if given.is_named:
        _check_against_first_download(job, given, found)
    job.journal.metrics({"bytes": path.stat().st_size})


def _check_against_first_download(job: Context, given: Download, found: str) -> None:
    """Record the checksum of a file's first download, and check later downloads against it."""
    record = job.store.checksum(job.key)
    first = given.sha256 or read_json_or_empty(record, FORMAT).get("sha256", found)
    if found != first:
        raise UserError(
            f"{given.url} has the SHA-256 {found}, but had {first} when it was first downloaded. "
            f"Try again. To accept the new file, delete {record.absolute()}."
        )
    write_json(record, {"url": given.url, "sha256": found}, FORMAT)
    job.journal.notice(f"{given.url} has the SHA-256 {found}.")


def _fetch(url: str, partial: Path) -> None:
    """Download into `partial`, resuming if it exists and the server's file has not changed."""
    record = partial.with_suffix(".json")
    version = partial.exists() and read_json_or_empty(record, FORMAT).get("version")
    headers = {"User-Agent": f"nmt/{nmt.__version__}"}
    if version:
        headers |= {"Range": f"bytes={partial.stat().st_size}-", "If-Range": version}
    try:
        remote = urlopen(Request(quote(url, safe="%/:?=&#@+,;[]"), headers=headers), timeout=60)
    except HTTPError as error:
        if not version or error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise
        partial.unlink()
        _fetch(url, partial)
        return
    is_rest = remote.status == HTTPStatus.PARTIAL_CONTENT
    with remote, partial.open("ab" if is_rest else "wb") as file:
        if not is_rest:
            # A weak ETag cannot be used to resume.
            tag = remote.headers.get("ETag", "W/")
            version = remote.headers.get("Last-Modified") if tag.startswith("W/") else tag
            write_json(record, {"version": version}, FORMAT)
        shutil.copyfileobj(remote, file)
        if remote.length:  # bytes are missing, and an early close raises no error itself
            raise IncompleteRead(b"", remote.length)
    record.unlink()
