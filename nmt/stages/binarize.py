"""Turn a corpus, or one shard of it, into token ids."""

from dataclasses import replace
from functools import partial

from nmt.corpus.stored import WEIGHT, Row, StoredCorpus
from nmt.data.binarized import write_binarized, write_weights
from nmt.parallel import parallel_map
from nmt.plan.arguments.text import Binarize
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline


def run(job: Context, given: Binarize) -> None:
    pipeline, corpus = TextPipeline.load(given.text), StoredCorpus(given.corpus)
    # Language tags are left out here, because training adds them.
    pipeline = replace(pipeline.for_direction(given.stored or pipeline.direction), tag=None)
    shard = given.shard or 0, given.shards or 1
    encode = partial(_encode, pipeline, given.raw, corpus.sides)
    pairs = parallel_map(encode, corpus.shard(*shard), job.threads)
    job.journal.metrics(write_binarized(job.output, pairs, pipeline.largest_vocabulary))
    if WEIGHT in corpus.sides:
        write_weights(job.output, (float(row[-1]) for row in corpus.shard(*shard)))


def _encode(
    text: TextPipeline, raw: bool, sides: list[str], row: Row
) -> tuple[list[int], list[int]]:
    if sides == ["source"]:  # monolingual text leaves the other side empty
        return text.encode_pair(row[0], "")
    if sides == ["target"]:
        masked = text.preparation.pair(row[0], "")[0] if text.target.placeholders else row[0]
        return [], text.target.encode(masked)
    if raw:
        return text.encode_pair(row[0], row[1])
    return text.source.encode_tokenized(row[0]), text.target.encode_tokenized(row[1])
