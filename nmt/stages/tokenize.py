"""Tokenise both sides of a corpus."""

from functools import partial
from pathlib import Path

from nmt.corpus.readers import Row
from nmt.corpus.stored import StoredCorpus
from nmt.settings.data import Languages
from nmt.settings.text import Tokenization
from nmt.stages.context import Context
from nmt.stages.parallel import parallel_map
from nmt.text.tokenizers import Tokenizer, make_tokenizer


def run(job: Context, corpus: Path, languages: Languages, tokenization: Tokenization) -> None:
    raw = StoredCorpus(corpus)
    source = make_tokenizer(tokenization.method, languages.source)
    target = make_tokenizer(tokenization.method, languages.target)
    rows = parallel_map(partial(_tokenize, source, target), raw, job.threads)
    job.journal.metrics({"pairs": len(StoredCorpus.write(job.output, raw.sides, rows))})


def _tokenize(source: Tokenizer, target: Tokenizer, row: Row) -> Row:
    return source.tokenize(row[0]), target.tokenize(row[1])
