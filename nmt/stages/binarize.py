"""Turn a tokenised corpus into token ids."""

from functools import partial
from pathlib import Path

from nmt.corpus.readers import Row
from nmt.corpus.stored import StoredCorpus
from nmt.data.binarized import write_binarized
from nmt.stages.context import Context
from nmt.stages.parallel import parallel_map
from nmt.text.pipeline import TextPipeline


def run(job: Context, corpus: Path, text: Path) -> None:
    pipeline = TextPipeline.load(text)
    pairs = parallel_map(partial(_encode, pipeline), StoredCorpus(corpus), job.threads)
    job.journal.metrics(write_binarized(job.output, pairs, len(pipeline.target.vocabulary)))


def _encode(text: TextPipeline, row: Row) -> tuple[list[int], list[int]]:
    return text.source.encode_tokenized(row[0]), text.target.encode_tokenized(row[1])
