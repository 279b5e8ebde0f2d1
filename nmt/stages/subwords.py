"""Learn the vocabulary: one for all languages, or one for each side."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from nmt.corpus.sampling import sample_rows
from nmt.corpus.stored import Row, StoredCorpus
from nmt.plan.arguments.text import Subwords
from nmt.settings.languages import Multilingual
from nmt.stages.context import Context
from nmt.text.code_syntax import closed_in, find_codes, may_be_text
from nmt.text.codec import Codec
from nmt.text.pipeline import TextPipeline
from nmt.text.segment import MARKS
from nmt.text.subwords import Segmenter, Words
from nmt.text.tokenizers import make_tokenizer
from nmt.text.vocabulary import Vocabulary

_SIZE_FROM_PAIRS = {0: 4000, 10_000: 8000, 300_000: 16_000, 2_000_000: 32_000}
_AUTO_SIZES = {"word": 50_000, "character": 8000}
_MAX_TEXT_TAGS = 1000


def run(job: Context, given: Subwords) -> None:
    subwords, tokenization = given.subwords, given.tokenization
    tokenized = [[*map(StoredCorpus, folders)] for folders in given.corpora]
    pairs = sum(len(corpus) for corpora in tokenized for corpus in corpora)
    method = subwords.method_for(tokenization)
    size = subwords.size or auto_size(method, pairs)
    if not subwords.size:
        job.journal.notice(f"Chosen: subwords.size={size} for {pairs:,} pairs.")

    placeholders = bool(tokenization.placeholders)

    def learn(language: str, sides: slice) -> Codec:
        rows = _sample(tokenized, subwords.sample_pairs, given.multilingual)
        # Training inserts special marks around glossary terms and memory matches. Repeating the
        # marks in this text makes the segmenter learn each as a single subword.
        marks = repeat(" ".join(MARKS), min(pairs, subwords.sample_pairs) // 20 * placeholders)
        lines = chain((line for row in rows for line in row[sides]), marks)
        segmenter, pieces = _learn(lines, method, size, job.threads)
        learnt = len(pieces) if method == "word" else len(pieces) - 256
        if learnt < size and (subwords.size or method not in _AUTO_SIZES):
            job.journal.notice(
                f"The corpus is too small for {size:,} subwords, so the vocabulary shrinks to "
                f"{learnt:,}."
            )
        job.journal.metrics({"subwords" if sides.start == 0 else "target_subwords": learnt})
        table = Vocabulary.from_pieces(pieces)
        return Codec(language, tokenization.method, segmenter, table, placeholders)

    source, target = given.languages.source[0], given.languages.target[0]
    if given.multilingual:
        text = TextPipeline.multilingual(learn(source, slice(0, 2)), given.languages)
    elif subwords.joint:
        text = TextPipeline.joint(learn(source, slice(0, 2)), target)
    else:
        text = TextPipeline(learn(source, slice(0, 1)), learn(target, slice(1, 2)))
    if placeholders:
        rows = _sample(tokenized, subwords.sample_pairs, given.multilingual)
        text = text.prepared(text_tags=_translated_tags(rows, tokenization.method))
    text.prepared(protect=tuple(tokenization.protect or ())).save(job.output)
    job.journal.params({"subwords.size": size, "subwords.method": method})
    job.journal.metrics({"pairs": pairs})


def auto_size(method: str, pairs: int) -> int:
    """The size of the vocabulary when `subwords.size` is `auto`."""
    by_pairs = max(size for least, size in _SIZE_FROM_PAIRS.items() if pairs >= least)
    return _AUTO_SIZES.get(method, by_pairs)


def _translated_tags(rows: Iterable[Row], tokenization: str) -> tuple[str, ...]:
    """The most common tag-like words, such as `<empty>`, that are translated as ordinary text.

    Real tags have already become placeholders. A tag-like word that is still in a tokenised pair
    was not masked, because the other side does not have the same one.
    """
    tokenizer, tags = make_tokenizer(tokenization, "en"), Counter[str]()
    for row in rows:
        if "<" in row[0] and "<" in row[1]:
            for line in map(tokenizer.detokenize, row[:2]):
                codes = (line[start:end] for start, end in find_codes(line))
                tags.update(code for code in codes if may_be_text(code, closed_in(line)))
    return tuple(sorted(dict(tags.most_common(_MAX_TEXT_TAGS))))


def _sample(
    directions: list[list[StoredCorpus]], most: int, multilingual: Multilingual | None
) -> Iterator[Row]:
    """Sample up to `most` pairs.

    Directions are balanced by temperature sampling, so the pairs of a small direction may be
    repeated.
    """
    sizes = [sum(map(len, corpora)) for corpora in directions]
    shares = multilingual.shares(sizes) if multilingual else [1.0]
    for corpora, size, share in zip(directions, sizes, shares, strict=True):
        wanted = round(share * min(most, sum(sizes)))
        for drawn in range(0, wanted, size):
            yield from sample_rows(corpora, wanted - drawn, seed=0)


def _learn(
    lines: Iterable[str], method: str, size: int, threads: int
) -> tuple[Segmenter | Words, list[str]]:
    if method == "word":
        return Words(), Words().commonest(lines, size)
    segmenter = Segmenter.learn(lines, size, threads, method)
    return segmenter, segmenter.pieces
