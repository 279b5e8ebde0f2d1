"""Tokenise both sides of a corpus, or of one shard of it."""

from functools import partial

from nmt.corpus.stored import Row, StoredCorpus
from nmt.parallel import parallel_map
from nmt.plan.arguments.text import Tokenize
from nmt.stages.context import Context
from nmt.text.placeholders import mask_pair
from nmt.text.tokenizers import Tokenizer, make_tokenizer


def run(job: Context, given: Tokenize) -> None:
    raw, tokenization = StoredCorpus(given.corpus), given.tokenization
    source = make_tokenizer(tokenization.method, given.languages.source)
    target = make_tokenizer(tokenization.method, given.languages.target)
    work = partial(_tokenize, source, target, tokenization.placeholders)
    rows = parallel_map(work, raw.shard(given.shard, given.shards), job.threads)
    job.journal.metrics({"pairs": len(StoredCorpus.write(job.output, raw.sides, rows))})


def _tokenize(source: Tokenizer, target: Tokenizer, placeholders: bool, row: Row) -> Row:
    pair = mask_pair(row[0], row[1]) if placeholders else row
    return source.tokenize(pair[0]), target.tokenize(pair[1]), *row[2:]
