"""Turn a tokenised corpus into token ids."""

from functools import partial
from pathlib import Path

from nmt.corpus.stored import WEIGHT, Row, StoredCorpus
from nmt.data.binarized import write_binarized, write_weights
from nmt.parallel import parallel_map
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline


def run(job: Context, corpus: Path, text: Path) -> None:
    pipeline = TextPipeline.load(text)
    tokenized = StoredCorpus(corpus)
    pairs = parallel_map(partial(_encode, pipeline), tokenized, job.threads)
    job.journal.metrics(write_binarized(job.output, pairs, len(pipeline.target.vocabulary)))
    if WEIGHT in tokenized.sides:
        write_weights(job.output, map(float, tokenized.column(tokenized.sides.index(WEIGHT))))


def _encode(text: TextPipeline, row: Row) -> tuple[list[int], list[int]]:
    return text.source.encode_tokenized(row[0]), text.target.encode_tokenized(row[1])
