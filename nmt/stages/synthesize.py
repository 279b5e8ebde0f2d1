"""Join the translated shards into one binarized corpus, and add noise if that is configured."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from nmt.corpus.stored import Row, StoredCorpus
from nmt.data.binarized import write_binarized
from nmt.data.noise import add_noise
from nmt.parallel import parallel_map
from nmt.plan.arguments.synthetic import Synthesize
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline


def run(job: Context, given: Synthesize) -> None:
    # The shards hold text and not ids, because the translating model may have another vocabulary.
    pipeline = replace(TextPipeline.load(given.text).for_direction(given.direction), tag=None)
    rows = (
        row[:: -1 if given.distilled else 1]
        for row in chain.from_iterable(map(StoredCorpus, given.shards))
        if all(row)
    )

    def pairs() -> Iterator[tuple[list[int], list[int]]]:
        rng = np.random.default_rng(given.seed)
        for source, target in parallel_map(partial(_encode, pipeline), rows, job.threads):
            if given.noise:
                source = add_noise(pipeline.source.words(source), given.noise, rng)
            yield given.stored.arrange((source, target), given.direction)

    job.journal.metrics(write_binarized(job.output, pairs(), pipeline.largest_vocabulary))


def _encode(text: TextPipeline, row: Row) -> tuple[list[int], list[int]]:
    return text.encode_pair(row[0], row[1])
