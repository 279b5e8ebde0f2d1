"""Fetch a file, and check it against its checksum."""

import shutil
from http.client import HTTPException
from urllib.error import URLError
from urllib.parse import quote
from urllib.request import urlopen

from nmt.corpus.files import sha256_of
from nmt.errors import TransientError, UserError
from nmt.plan.arguments.text import Download
from nmt.stages.context import Context


def run(job: Context, given: Download) -> None:
    url, sha256, path = given.url, given.sha256, job.output / "file"
    try:
        with (
            urlopen(quote(url, safe="%/:?=&#@+,;[]"), timeout=60) as remote,
            path.open("wb") as file,
        ):
            shutil.copyfileobj(remote, file)
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise TransientError(
            f"Cannot download {url} ({error}). Check the address and the network, "
            "or point `data.root` at a folder that holds the files."
        ) from None
    if (found := sha256_of(path)) != sha256:
        raise UserError(
            f"{url} has the SHA-256 {found}, but `data.checksums` expects {sha256}. "
            "Try again, or correct the checksum if the file has changed."
        )
    job.journal.metrics({"bytes": path.stat().st_size})
