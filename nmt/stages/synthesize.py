"""Join the translated shards into one binarized corpus, with noise if it is asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from nmt.corpus.stored import Row, StoredCorpus
from nmt.data.binarized import write_binarized
from nmt.data.noise import add_noise
from nmt.parallel import parallel_map
from nmt.settings.backtranslation import Noise
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline


def run(
    job: Context,
    shards: list[Path],
    text: Path,
    reverse: bool,
    noise: Noise | None,
    seed: int,
    distilled: bool = False,
) -> None:
    """The translations become sources, or targets if they are `distilled`."""
    # The shards hold text, not ids, since their translator may have another vocabulary.
    pipeline = replace(TextPipeline.load(text), tag=None).oriented(reverse)
    rows = (
        row[:: -1 if distilled else 1]
        for row in chain.from_iterable(map(StoredCorpus, shards))
        if all(row)
    )

    def pairs() -> Iterator[tuple[list[int], list[int]]]:
        rng = np.random.default_rng(seed)
        for source, target in parallel_map(partial(_encode, pipeline), rows, job.threads):
            if noise:
                source = add_noise(pipeline.source.words(source), noise, rng)
            yield (target, source) if reverse else (source, target)  # on the data's own sides

    job.journal.metrics(write_binarized(job.output, pairs(), pipeline.largest_vocabulary))


def _encode(text: TextPipeline, row: Row) -> tuple[list[int], list[int]]:
    return text.encode_pair(row[0], row[1])
