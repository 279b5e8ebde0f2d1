"""Align the sentences in one shard of a corpus's documents. `gather` then filters the pairs."""

from collections.abc import Iterator
from itertools import tee

from nmt.alignment.aligner import Bitext, align
from nmt.alignment.pairs import AlignedPair, pairs_of
from nmt.alignment.sentences import read_sentences
from nmt.corpus.document_languages import check_languages
from nmt.corpus.stored import StoredCorpus
from nmt.errors import listing
from nmt.plan.arguments.alignment import Align
from nmt.plan.store import MODEL
from nmt.stages.context import Context

# The job fails once this many document pairs, and at least half of those read so far, have source
# and target swapped. A stray swapped pair is left for cleaning to drop.
_SWAPPED = 3


def run(job: Context, given: Align) -> None:
    encoder, languages = None, given.languages
    if given.encoder and (given.encoder / MODEL).exists():
        # Imported late, because aligning without an encoder does not need torch.
        from nmt.alignment.encoder import Encoder
        from nmt.hardware import tune_process

        tune_process(job.threads)
        encoder = Encoder(given.encoder / MODEL, given.device, given.precision)
    method = "a sentence encoder" if encoder else "lengths, spelling and a learnt lexicon"
    job.journal.params({"aligned_by": method})
    empty, foreign = [], list[str]()

    def documents() -> Iterator[Bitext]:
        swapped = 0
        for number, document in enumerate(given.documents, 1):
            sides = []
            for file, code in zip(
                document.files, (languages.source, languages.target), strict=True
            ):
                sides.append(read_sentences(file.source, code, given.encoding))
                empty.extend([] if sides[-1] else [str(file.source)])
                file.verify()
            checked = check_languages([str(f.source) for f in document.files], sides, languages)
            foreign.extend(checked.warnings)
            swapped += bool(checked.swap)
            if checked.swap and swapped >= max(min(_SWAPPED, len(given.documents)), number / 2):
                raise checked.swap
            yield sides[0], sides[1]

    to_align, texts = tee(documents())
    rows = (
        pair.row()
        for document, text, links in zip(
            given.documents, texts, align(to_align, encoder), strict=True
        )
        for pair in pairs_of(text, links, languages, document.name)
    )
    links = len(StoredCorpus.write(job.output, AlignedPair._fields, rows))
    job.journal.metrics({"documents": len(given.documents), "links": links})
    job.journal.notice(f"Aligned by {method}. Pairs of documents: {len(given.documents):,}.")
    if empty:
        job.journal.alarm(f"WARNING: no text was found in {listing(empty, 5)}.")
    if foreign:
        job.journal.alarm(
            f"WARNING: {len(foreign):,} of the documents seem to be in the wrong language. "
            + " ".join(foreign[:5])
        )
