"""Mask the inline codes and tokenise both sides of a corpus, or of one shard of it."""

from functools import partial

from nmt.corpus.stored import Row, StoredCorpus
from nmt.parallel import parallel_map
from nmt.plan.arguments.text import Tokenize
from nmt.stages.context import Context
from nmt.text.segment import Preparation
from nmt.text.tokenizers import Tokenizer, make_tokenizer


def run(job: Context, given: Tokenize) -> None:
    raw, tokenization = StoredCorpus(given.corpus), given.tokenization
    source = make_tokenizer(tokenization.method, given.languages.source)
    target = make_tokenizer(tokenization.method, given.languages.target)
    preparation = Preparation(tuple(tokenization.protect or ()))
    work = partial(_tokenize, source, target, preparation if tokenization.placeholders else None)
    rows = parallel_map(work, raw.shard(given.shard, given.shards), job.threads)
    job.journal.metrics({"pairs": len(StoredCorpus.write(job.output, raw.sides, rows))})


def _tokenize(
    source: Tokenizer, target: Tokenizer, preparation: Preparation | None, row: Row
) -> Row:
    pair = preparation.pair(row[0], row[1]) if preparation else row
    return source.tokenize(pair[0]), target.tokenize(pair[1]), *row[2:]
