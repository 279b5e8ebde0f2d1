"""Count the items of a test set that the training text also has."""

from pathlib import Path

from nmt.corpus.characters import fingerprint
from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.stored import StoredCorpus
from nmt.plan.store import FORMAT, OVERLAP_COUNTS
from nmt.stages.context import Context
from nmt.storage import write_json


def run(job: Context, test_set: Path, corpora: list[Path]) -> None:
    held_out = StoredCorpus(test_set)
    index, seen = HeldOutIndex([held_out]), set()
    for corpus in map(StoredCorpus, corpora):
        for row in corpus:
            seen |= index.matches(corpus.sides, map(fingerprint, row))
    counts = {"lines": len(held_out), "seen": len(seen)}
    write_json(job.output / OVERLAP_COUNTS, counts, FORMAT)
    job.journal.metrics(counts)
