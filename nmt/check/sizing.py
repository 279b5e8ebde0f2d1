"""Estimating the size of a corpus that has not been prepared, from the start of its files."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nmt.corpus.files import InputFile
from nmt.corpus.formats.units import Request
from nmt.corpus.reading import CorpusReader
from nmt.plan.jobs import Job
from nmt.settings.corpora import Reading

_SAMPLE_UNITS = 100_000
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip|tgz|tbz2|txz|parquet|xlsx)$", re.IGNORECASE)
_EXPANSION = 3  # of compressed text
# For a corpus that has yet to be downloaded.
ASSUMED_PAIRS, _ASSUMED_BYTES = 1_000_000, [(size, size) for size in range(20, 210, 10)]


@dataclass(frozen=True)
class CorpusSize:
    pairs: int
    sample: list[tuple[int, int]]
    """The bytes of the source and of the target in each of the first pairs."""
    is_assumed: bool = False


def estimate_size(read: Job, output: Path) -> CorpusSize:
    """Count a small corpus's pairs, and extrapolate a large one's from the size of its files."""
    given = read.arguments
    parts = [
        [InputFile(**file | {"path": output / file["path"]}) for file in part]
        for part in given["parts"]
    ]
    files = {file.path: file.origin for part in parts for file in part}
    if not all(map(Path.exists, files)):
        return CorpusSize(ASSUMED_PAIRS, _ASSUMED_BYTES, is_assumed=True)

    how = Reading(**given["how"])
    request = Request(given["source"], given["target"], how, given["keep_codes"])
    reader = CorpusReader([[file.source for file in part] for part in parts], request)
    sample = [
        (len(unit.source.encode()), len(unit.translations[0].encode()))
        for unit in islice(reader, _SAMPLE_UNITS)
    ]
    if len(sample) < _SAMPLE_UNITS:
        return CorpusSize(len(sample), sample)
    text_bytes = sum(
        path.stat().st_size * (_EXPANSION if _COMPRESSED.search(origin) else 1)
        for path, origin in files.items()
    )
    pairs = text_bytes * len(sample) // sum(source + target + 2 for source, target in sample)
    first, last = how.span
    return CorpusSize(max(len(sample), min(pairs, last or pairs) - first), sample)
