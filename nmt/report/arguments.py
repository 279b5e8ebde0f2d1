"""What the report needs from jobs' arguments. No other module of this package reads them."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse

from nmt.plan.jobs import Job
from nmt.settings.locations import is_url


class Scored(NamedTuple):
    """The folders that a `score` job read, from the output folder."""

    translation: Path
    test_set: Path
    reverse: bool


def scored(score: Job) -> Scored:
    given = score.arguments
    return Scored(Path(given["translation"]), Path(given["test_set"]), given["reverse"])


def is_flipped(select: Job) -> bool:
    """Whether the job selects the second direction of a model that has both."""
    return bool(select.arguments.get("flipped"))


def cleaned_corpus(clean: Job) -> str:
    """The key of the job whose text was cleaned."""
    return Path(clean.arguments["corpus"]).name


def training_shards(train: Job) -> list[str]:
    """The keys of the jobs that made the pairs on which it trained."""
    used = (corpus for corpus in train.arguments["corpora"] if corpus.get("repeat") != 0)
    return [Path(shard).name for corpus in used for shard in corpus["binarized"]]


def files_read(read: Job) -> list[tuple[str, str]]:
    """The name and the SHA-256 of each file."""
    files = [file for part in read.arguments["parts"] for file in part]
    named = []
    for file in [*files, *filter(None, [read.arguments["weights"]])]:
        name = file_name(file["origin"])
        named.append((f"{name} ({file['member']})" if file["member"] else name, file["sha256"]))
    return named


def file_name(origin: str) -> str:
    """Without its folder or a URL's query, since reports and cards are passed on to others."""
    return Path(urlparse(origin).path if is_url(origin) else origin).name
