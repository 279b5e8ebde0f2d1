"""Score one shard of a corpus by dual conditional cross-entropy (Junczys-Dowmunt 2018).

A rare sentence has a high cross-entropy whatever it is paired with. So a pair's cross-entropy is
divided by the one that it gets with an unrelated sentence as the input. On Multi30k, that catches
twice as many misaligned pairs for the same loss of good ones.
"""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from nmt.corpus.stored import Row, StoredCorpus
from nmt.decoding.translator import Translator
from nmt.hardware import tune_process
from nmt.plan.arguments.text import CrossEntropy
from nmt.plan.store import PAIR_SCORES
from nmt.stages.context import Context

_BLOCK = 5000
_MAX_CHARACTERS = 500  # a longer side is scored on its beginning


def run(job: Context, given: CrossEntropy) -> None:
    tune_process(job.threads)
    forward, backward = (
        Translator(model.folder, device=given.device, precision=given.precision, **model.languages)
        for model in (given.forward, given.backward)
    )

    good = [row for row in StoredCorpus(given.dev) if row[0] and row[1]]
    unrelated = [*good[len(good) // 2 :], *good[: len(good) // 2]]

    def scores(rows: Sequence[Row]) -> NDArray[np.float64]:
        """Each pair's score: about 1 if its sides are unrelated, and lower for a translation."""
        if not rows:
            return np.empty(0)
        others = [*islice(cycle(unrelated), len(rows))]
        own = _entropies(forward, rows, rows, 0) + _entropies(backward, rows, rows, 1)
        return own / (_entropies(forward, others, rows, 0) + _entropies(backward, others, rows, 1))

    # Shards consist of whole blocks, so each pair is compared with the same unrelated pair however
    # many shards there are.
    raw = StoredCorpus(given.corpus)
    blocks = -(-len(raw) // _BLOCK)
    start, stop = (blocks * i // given.shards * _BLOCK for i in (given.shard, given.shard + 1))
    rest = islice(raw, start, stop)
    found = np.concatenate([[], *map(scores, iter(lambda: list(islice(rest, _BLOCK)), []))])
    dev = [] if given.shard else good
    np.savez(job.output / PAIR_SCORES, own=found, dev=scores(dev), wrong=scores(_misaligned(dev)))
    job.journal.metrics({"lines": len(found)})


def _entropies(
    model: Translator, given: Sequence[Row], predicted: Sequence[Row], side: int
) -> NDArray[np.float64]:
    """The cross-entropy per token of each `predicted` row, conditioned on its `given` row.

    The input is column `side` of `given`, and the output is the other column of `predicted`.
    """
    pairs = (
        (source[side][:_MAX_CHARACTERS], target[1 - side][:_MAX_CHARACTERS])
        for source, target in zip(given, predicted, strict=True)
    )
    return -np.array(model.score(pairs, per_token=True))


def _misaligned(rows: Sequence[Row]) -> list[Row]:
    """Make misaligned pairs, by giving each source another target of nearly the same length.

    These are the misalignments that the rule-based filters let through.
    """
    ordered = sorted(rows, key=lambda row: len(row[1]))
    return [(row[0], ordered[i - 1][1]) for i, row in enumerate(ordered)]
