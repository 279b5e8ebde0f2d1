"""Count the items of a test set that also occur in the training text."""

from nmt.characters import fingerprint
from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.stored import StoredCorpus
from nmt.plan.arguments.evaluation import Overlap
from nmt.plan.store import FORMAT, OVERLAP_COUNTS
from nmt.stages.context import Context
from nmt.storage import write_json


def run(job: Context, given: Overlap) -> None:
    held_out = StoredCorpus(given.test_set.folder)
    index, seen = HeldOutIndex([(given.test_set.languages_of_columns(), held_out)]), set()
    for corpus in given.corpora:
        languages = corpus.languages_of_columns()
        for row in StoredCorpus(corpus.folder):
            seen |= index.matches(languages, map(fingerprint, row))
    counts = {"lines": len(held_out), "seen": len(seen)}
    write_json(job.output / OVERLAP_COUNTS, counts, FORMAT)
    job.journal.metrics(counts)
