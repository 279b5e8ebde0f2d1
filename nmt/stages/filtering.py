"""Shared code of the stages that filter pairs by a score: `threshold` and `rescore`."""

from itertools import compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nmt.corpus.stored import StoredCorpus, example_line
from nmt.errors import UserError
from nmt.plan.store import DROPPED, PAIR_SCORES
from nmt.stages.context import Context

_SHOWN = 10


def scores_in(shards: list[Path], name: str) -> NDArray[np.float64]:
    """The array `name` from each shard's scoring job, concatenated in order."""
    parts = []
    for shard in shards:
        with np.load(shard / PAIR_SCORES) as arrays:
            parts.append(arrays[name])
    return np.concatenate(parts, dtype=float)


def keep_pairs(
    job: Context, raw: StoredCorpus, keep: NDArray[np.bool_], method: str, advice: str
) -> None:
    """Store the pairs where `keep` is true, and log a sample of the dropped ones.

    `advice` is added to the message if fewer than half of the pairs are kept.
    """
    kept = len(StoredCorpus.write(job.output, raw.sides, compress(raw, keep)))
    summary = f"Kept {kept:,} of {len(raw):,} pairs by {method}."
    reason = method.replace(" ", "_").replace("-", "_")
    job.journal.metrics({"lines": len(raw), "kept": kept, reason: len(raw) - kept})
    dropped = islice(compress(raw, ~keep), 0, None, max(1, (len(raw) - kept) // _SHOWN))
    job.journal.artifact(DROPPED, "\n".join(example_line(row[:2]) for row in dropped))
    if not kept:
        raise UserError(f"{summary} {advice}")
    if kept < len(raw) / 2:
        job.journal.alarm(f"WARNING: {summary} {advice}")
    else:
        job.journal.notice(summary)
