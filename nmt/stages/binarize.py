"""Turn a corpus, or one shard of it, into token ids."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from nmt.corpus.stored import WEIGHT, Row, StoredCorpus
from nmt.data.binarized import write_binarized, write_weights
from nmt.parallel import parallel_map
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline
from nmt.text.placeholders import Codes


def run(
    job: Context, corpus: Path, text: Path, raw: bool = False, shard: int = 0, shards: int = 1
) -> None:
    """Unless it is `raw`, the corpus has been tokenised."""
    pipeline, stored = replace(TextPipeline.load(text), tag=None), StoredCorpus(corpus)
    pairs = parallel_map(
        partial(_encode, pipeline, raw, stored.sides), stored.shard(shard, shards), job.threads
    )
    job.journal.metrics(write_binarized(job.output, pairs, pipeline.largest_vocabulary))
    if WEIGHT in stored.sides:
        write_weights(job.output, (float(row[-1]) for row in stored.shard(shard, shards)))


def _encode(
    text: TextPipeline, raw: bool, sides: list[str], row: Row
) -> tuple[list[int], list[int]]:
    if sides == ["source"]:  # monolingual text leaves the other side empty
        return text.encode_pair(row[0], "")
    if sides == ["target"]:
        return [], text.target.encode(Codes(row[0]).masked if text.target.placeholders else row[0])
    if raw:
        return text.encode_pair(row[0], row[1])
    return text.source.encode_tokenized(row[0]), text.target.encode_tokenized(row[1])
