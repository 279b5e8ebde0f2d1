"""Filter a corpus by the dual cross-entropy scores that the `cross_entropy` jobs computed.

This stage is unrelated to the command `nmt rescore`, which scores pairs and drops none.
"""

import numpy as np
from numpy.typing import NDArray

from nmt.corpus.stored import StoredCorpus
from nmt.plan.arguments.text import CrossEntropyFilter
from nmt.stages.context import Context
from nmt.stages.filtering import keep_pairs, scores_in


def run(job: Context, given: CrossEntropyFilter) -> None:
    if (max_score := given.max_score) is None:
        max_score = _best_threshold(
            scores_in(given.scores, "dev"), scores_in(given.scores, "wrong")
        )
        job.journal.notice(
            f"Chosen: max_score={max_score:.2f}, which best separates the dev pairs from "
            "misaligned copies of them."
        )
    found = scores_in(given.scores, "own")
    np.save(job.output / "scores.npy", found.astype("<f4"))
    job.journal.params({"max_score": max_score})
    advice = "Train the scoring models longer, or raise `cleaning.dual_cross_entropy.max_score`."
    keep_pairs(job, StoredCorpus(given.corpus), found <= max_score, "dual cross-entropy", advice)


def _best_threshold(good: NDArray[np.float64], misaligned: NDArray[np.float64]) -> float:
    """The threshold with the fewest errors. Dropping a good pair counts as three errors."""
    limits = np.sort(np.concatenate([good, misaligned]))
    lost = len(good) - np.searchsorted(np.sort(good), limits, "right")
    let_through = np.searchsorted(np.sort(misaligned), limits, "right")
    return float(limits[np.argmin(3 * lost + let_through)])
