"""Tokenise both sides of a corpus, or of one shard of it."""

from functools import partial
from pathlib import Path

from nmt.corpus.stored import Row, StoredCorpus
from nmt.parallel import parallel_map
from nmt.settings.data import Languages
from nmt.settings.text import Tokenization
from nmt.stages.context import Context
from nmt.text.placeholders import mask_pair
from nmt.text.tokenizers import Tokenizer, make_tokenizer


def run(
    job: Context,
    corpus: Path,
    languages: Languages,
    tokenization: Tokenization,
    shard: int = 0,
    shards: int = 1,
) -> None:
    raw = StoredCorpus(corpus)
    source = make_tokenizer(tokenization.method, languages.source)
    target = make_tokenizer(tokenization.method, languages.target)
    work = partial(_tokenize, source, target, tokenization.placeholders)
    rows = parallel_map(work, raw.shard(shard, shards), job.threads)
    job.journal.metrics({"pairs": len(StoredCorpus.write(job.output, raw.sides, rows))})


def _tokenize(source: Tokenizer, target: Tokenizer, placeholders: bool, row: Row) -> Row:
    pair = mask_pair(row[0], row[1]) if placeholders else row
    return source.tokenize(pair[0]), target.tokenize(pair[1]), *row[2:]
