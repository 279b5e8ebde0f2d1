"""Learn the joint subword vocabulary."""

from pathlib import Path

from nmt.corpus.sampling import sample_rows
from nmt.corpus.stored import StoredCorpus
from nmt.settings.data import Languages
from nmt.settings.text import Subwords, Tokenization
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline
from nmt.text.subwords import Segmenter
from nmt.text.vocabulary import Vocabulary

_SIZE_FROM_PAIRS = {0: 4000, 10_000: 8000, 300_000: 16_000, 2_000_000: 32_000}


def run(
    job: Context,
    corpora: list[Path],
    languages: Languages,
    tokenization: Tokenization,
    subwords: Subwords,
) -> None:
    tokenized = [StoredCorpus(folder) for folder in corpora]
    pairs = sum(map(len, tokenized))
    size = subwords.size or max(s for least, s in _SIZE_FROM_PAIRS.items() if pairs >= least)
    if not subwords.size:
        job.journal.notice(f"Chosen: subwords.size={size} for {pairs:,} pairs.")

    rows = sample_rows(tokenized, subwords.sample_pairs, seed=0)
    segmenter = Segmenter.learn((line for row in rows for line in row[:2]), size, job.threads)
    if segmenter.size < size:
        job.journal.notice(
            f"The corpus is too small for {size:,} subwords, so the vocabulary shrinks to "
            f"{segmenter.size:,}."
        )
    table = Vocabulary.from_pieces(segmenter.pieces)
    TextPipeline.joint(
        languages.source,
        languages.target,
        tokenization.method,
        segmenter,
        table,
        tokenization.placeholders,
    ).save(job.output)
    job.journal.params({"subwords.size": size})
    job.journal.metrics({"pairs": pairs, "subwords": segmenter.size})
