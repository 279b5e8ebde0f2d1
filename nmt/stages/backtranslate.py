"""Translate one shard of text, with a reverse model for back-translation or with a teacher."""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from nmt.corpus.sampling import lines_for, sample_rows
from nmt.corpus.stored import Row, StoredCorpus
from nmt.decoding.translator import Translator
from nmt.errors import UserError
from nmt.hardware import tune_process
from nmt.plan.arguments.synthetic import Backtranslate
from nmt.stages.context import Context

_BLOCK = 5000  # lines that are read, sorted by length and translated together


def run(job: Context, given: Backtranslate) -> None:
    tune_process(job.threads)
    corpora = [StoredCorpus(folder) for folder in given.monolingual]
    size = sum(map(len, corpora))
    if given.ratio and given.parallel:
        real = sum(len(StoredCorpus(folder)) for folder in given.parallel)
        wanted = lines_for(given.ratio, real)
        problem = (
            f"`backtranslation.ratio` asks for {wanted:,} monolingual lines for {real:,} pairs"
        )
        if not wanted:
            raise UserError(f"{problem}. Raise the ratio.")
        if wanted > size and given.shard == 0:
            job.journal.notice(f"Warning: {problem}, but there are only {size:,}.")
        size = min(size, wanted)
    # Every shard draws the same sample, and translates its own slice of it.
    start, stop = (size * i // given.shards for i in (given.shard, given.shard + 1))
    lines = (
        row[min(given.column or 0, len(row) - 1)]
        for row in islice(sample_rows(corpora, size, given.seed), start, stop)
    )
    total = stop - start
    translator = Translator(
        given.selection.folder,
        device=given.device,
        precision=given.precision,
        seed=given.seed,
        **given.selection.languages,
        # Synthetic text may be noisy, so it is not corrected.
        **given.decoding.model_copy(update={"corrections": False}).options(),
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

    # The columns hold the model's output and then its input.
    StoredCorpus.write(job.output, ["source", "target"], pairs())
    job.journal.metrics({"lines": total})
