"""Estimating the size of a corpus that has not been prepared, from the start of its files."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nmt.check.inputs import UNITS_READ, first_documents, is_downloaded, located
from nmt.plan.arguments.alignment import Align
from nmt.plan.jobs import Job
from nmt.stages.read import reader_of

_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip|tgz|tbz2|txz|parquet|xlsx)$", re.IGNORECASE)
_EXPANSION = 3  # the assumed ratio of a text's size to its compressed size
# The number of pairs and their byte lengths that are assumed for a corpus not yet downloaded.
ASSUMED_PAIRS, _ASSUMED_BYTES = 1_000_000, [(size, size) for size in range(20, 210, 10)]


@dataclass(frozen=True)
class CorpusSize:
    pairs: int
    sample: list[tuple[int, int]]
    """The bytes of the source and of the target in each of the first pairs."""
    is_assumed: bool = False


def estimate_size(read: Job, output: Path) -> CorpusSize:
    """Count a small corpus's pairs, and extrapolate a large one's from the size of its files."""
    if not is_downloaded(given := located(read, output)):
        return CorpusSize(ASSUMED_PAIRS, _ASSUMED_BYTES, is_assumed=True)
    sample = [
        (len(unit.source.encode()), len(unit.translations[0].encode()))
        for unit in islice(reader_of(given), UNITS_READ)
    ]
    if len(sample) < UNITS_READ:
        return CorpusSize(len(sample), sample)
    files = {file.path: file.origin for part in given.parts for file in part}
    text_bytes = sum(
        path.stat().st_size * (_EXPANSION if _COMPRESSED.search(origin) else 1)
        for path, origin in files.items()
    )
    pairs = text_bytes * len(sample) // sum(source + target + 2 for source, target in sample)
    first, last = given.how.span
    return CorpusSize(max(len(sample), min(pairs, last or pairs) - first), sample)


def estimate_aligned(shards: list[Job], output: Path) -> CorpusSize:
    """Extrapolate the pairs of a corpus of documents from the sentences of a few."""
    documents = list(first_documents(shards[0], output))
    sample = [
        (len(source.encode()), len(target.encode()))
        for sides in documents
        for source, target in zip(*sides, strict=False)
    ]
    if not sample:
        return CorpusSize(ASSUMED_PAIRS, _ASSUMED_BYTES, is_assumed=True)
    total = sum(len(shard.given(Align).documents) for shard in shards)
    return CorpusSize(len(sample) * total // len(documents), sample)
