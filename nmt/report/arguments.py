"""Looking up in a job's arguments which data it read, for the report."""

from pathlib import Path
from urllib.parse import urlparse

from nmt.plan.arguments.alignment import Align
from nmt.plan.arguments.text import Clean, Read
from nmt.plan.arguments.training import Train
from nmt.plan.jobs import Job
from nmt.settings.locations import is_url


def cleaned_corpus(clean: Job) -> str:
    """The key of the job that produced a `clean` job's input."""
    return clean.given(Clean).corpus.name


def filtered_corpus(job: Job) -> str:
    """The key of the job whose pairs a `threshold`, `rescore` or `exclude` job filters."""
    corpus = job.arguments["corpus"]
    return Path(corpus["folder"] if job.stage == "exclude" else corpus).name


def training_shards(train: Job) -> list[str]:
    """The keys of the jobs that produced a `train` job's binarized data."""
    used = (corpus for corpus in train.given(Train).corpora if corpus.repeat)
    return [shard.name for corpus in used for shard in corpus.binarized]


def files_read(job: Job) -> list[tuple[str, str]]:
    """The name and the SHA-256 of each file of a `read` or an `align` job."""
    named = []
    for file in job.given(Align).files if job.stage == "align" else job.given(Read).files:
        name = file_name(file.origin)
        name = f"{name} ({file.member})" if file.member else name
        # a corpus from mtdata's index has no hash in the plan
        named.append((name, file.sha256 or "unknown"))
    return named


def file_name(origin: str) -> str:
    """A file's name without its folder or URL query, which may be private in a shared report."""
    return Path(urlparse(origin).path if is_url(origin) else origin).name
