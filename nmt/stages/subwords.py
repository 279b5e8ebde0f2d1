"""Learn the vocabulary: one for both languages, or one for each."""

from collections.abc import Iterable
from pathlib import Path

from nmt.corpus.sampling import sample_rows
from nmt.corpus.stored import StoredCorpus
from nmt.settings.data import Languages
from nmt.settings.text import Subwords, Tokenization
from nmt.stages.context import Context
from nmt.text.codec import Codec
from nmt.text.pipeline import TextPipeline
from nmt.text.subwords import Segmenter, Words
from nmt.text.vocabulary import Vocabulary

_SIZE_FROM_PAIRS = {0: 4000, 10_000: 8000, 300_000: 16_000, 2_000_000: 32_000}
_AUTO_SIZES = {"word": 50_000, "character": 8000}


def run(
    job: Context,
    corpora: list[Path],
    languages: Languages,
    tokenization: Tokenization,
    subwords: Subwords,
) -> None:
    tokenized = [StoredCorpus(folder) for folder in corpora]
    pairs, method = sum(map(len, tokenized)), subwords.method_for(tokenization)
    size = subwords.size or auto_size(method, pairs)
    if not subwords.size:
        job.journal.notice(f"Chosen: subwords.size={size} for {pairs:,} pairs.")

    def learn(language: str, sides: slice) -> Codec:
        rows = sample_rows(tokenized, subwords.sample_pairs, seed=0)
        segmenter, pieces = _learn(
            (line for row in rows for line in row[sides]), method, size, job.threads
        )
        learnt = len(pieces) if method == "word" else len(pieces) - 256
        if learnt < size and (subwords.size or method not in _AUTO_SIZES):
            job.journal.notice(
                f"The corpus is too small for {size:,} subwords, so the vocabulary shrinks to "
                f"{learnt:,}."
            )
        job.journal.metrics({"subwords" if sides.start == 0 else "target_subwords": learnt})
        table = Vocabulary.from_pieces(pieces)
        return Codec(language, tokenization.method, segmenter, table, tokenization.placeholders)

    if subwords.joint:
        text = TextPipeline.joint(learn(languages.source, slice(0, 2)), languages.target)
    else:
        text = TextPipeline(
            learn(languages.source, slice(0, 1)), learn(languages.target, slice(1, 2))
        )
    text.save(job.output)
    job.journal.params({"subwords.size": size, "subwords.method": method})
    job.journal.metrics({"pairs": pairs})


def auto_size(method: str, pairs: int) -> int:
    """The size of the vocabulary when `subwords.size` is `auto`."""
    by_pairs = max(size for least, size in _SIZE_FROM_PAIRS.items() if pairs >= least)
    return _AUTO_SIZES.get(method, by_pairs)


def _learn(
    lines: Iterable[str], method: str, size: int, threads: int
) -> tuple[Segmenter | Words, list[str]]:
    if method == "word":
        return Words(), Words().commonest(lines, size)
    segmenter = Segmenter.learn(lines, size, threads, method)
    return segmenter, segmenter.pieces
