"""Drop the lines of a corpus that are in the dev or test sets of a model's other directions.

Multilingual corpora are often translations of the same text. If a German test sentence of en-de
were also a training sentence of fr-de, the en-de score would be too high.
"""

from functools import partial
from itertools import compress

from nmt.characters import fingerprint
from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.stored import Row, StoredCorpus
from nmt.errors import UserError
from nmt.parallel import parallel_map
from nmt.plan.arguments.text import Exclude
from nmt.stages.context import Context


def run(job: Context, given: Exclude) -> None:
    corpus, languages = StoredCorpus(given.corpus.folder), given.corpus.languages_of_columns()
    index = HeldOutIndex((s.languages_of_columns(), StoredCorpus(s.folder)) for s in given.held_out)
    are_free = parallel_map(partial(_is_free, index, languages), corpus, job.threads)
    kept = len(StoredCorpus.write(job.output, corpus.sides, compress(corpus, are_free)))
    job.journal.metrics({"lines": len(corpus), "kept": kept, "excluded": len(corpus) - kept})
    if not kept:
        raise UserError(
            "Every line of this corpus is also in a dev or test set of another direction. Use "
            "other text for those sets, or leave them out of `data.exclude`."
        )
    if kept < len(corpus):
        job.journal.notice(
            f"Dropped {len(corpus) - kept:,} of {len(corpus):,} lines that are in a dev or test "
            "set of another direction."
        )


def _is_free(index: HeldOutIndex, languages: list[str], row: Row) -> bool:
    return not index.matches(languages, map(fingerprint, row))
