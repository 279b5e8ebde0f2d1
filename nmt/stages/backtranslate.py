"""Translate one shard of text: with a reverse model, or with a teacher."""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from nmt.corpus.sampling import lines_for, sample_rows
from nmt.corpus.stored import Row, StoredCorpus
from nmt.decoding.translator import Translator
from nmt.errors import UserError
from nmt.hardware import tune_process
from nmt.plan.store import MODEL
from nmt.settings.decoding import Decoding
from nmt.stages.context import Context

_BLOCK = 5000  # lines that are sorted by length together


def run(
    job: Context,
    selection: Path,
    monolingual: list[Path],
    ratio: float | None,
    parallel: list[Path] | None,
    shard: int,
    shards: int,
    decoding: Decoding,
    seed: int,
    device: str,
    column: int = 0,
    precision: str = "auto",
) -> None:
    """Of a parallel corpus among `monolingual`, it takes this `column`."""
    tune_process(job.threads)
    corpora = [StoredCorpus(folder) for folder in monolingual]
    size = sum(map(len, corpora))
    if ratio and parallel:
        real = sum(len(StoredCorpus(folder)) for folder in parallel)
        wanted = lines_for(ratio, real)
        problem = f"`backtranslation.ratio` asks for {wanted:,} lines beside {real:,} pairs"
        if not wanted:
            raise UserError(f"{problem}. Raise it.")
        if wanted > size and shard == 0:
            job.journal.notice(f"Warning: {problem}, but there are only {size:,}.")
        size = min(size, wanted)
    # Every shard draws the same sample, and translates its stretch of it.
    start, stop = size * shard // shards, size * (shard + 1) // shards
    lines = (
        row[min(column, len(row) - 1)]
        for row in islice(sample_rows(corpora, size, seed), start, stop)
    )
    total = stop - start
    translator = Translator(
        selection / MODEL, device=device, precision=precision, seed=seed, **decoding.model_dump()
    )

    def pairs() -> Iterator[Row]:
        began, done = time.monotonic(), 0
        while block := list(islice(lines, _BLOCK)):
            yield from zip(
                translator.translate(block, first_line=start + done + 1), block, strict=True
            )
            done += len(block)
            left = timedelta(seconds=round((time.monotonic() - began) * (total - done) / done))
            job.journal.progress(f"{done / total:.0%}, {left} left, {done:,} lines")

    StoredCorpus.write(job.output, ["source", "target"], pairs())  # the output, and the input
    job.journal.metrics({"lines": total})
