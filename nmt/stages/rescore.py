"""Drop the pairs that models of both directions find unlikely (Junczys-Dowmunt 2018).

A rare sentence is unlikely beside any other, so each cross-entropy is set against that beside an
unrelated sentence. On Multi30k that doubles the misaligned pairs caught, for as many sound ones.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, cycle, islice

import numpy as np
from numpy.typing import NDArray

from nmt.corpus.stored import Row, StoredCorpus
from nmt.decoding.translator import Translator
from nmt.errors import UserError
from nmt.hardware import tune_process
from nmt.plan.arguments.text import Rescore
from nmt.plan.store import DROPPED
from nmt.stages.context import Context

_BLOCK, _SHOWN = 5000, 10
_MAX_CHARACTERS = 500  # the start of a longer side says enough


def run(job: Context, given: Rescore) -> None:
    tune_process(job.threads)
    there, back = (
        Translator(model.folder, device=given.device, precision=given.precision, **model.languages)
        for model in (given.forward, given.backward)
    )

    sound = [row for row in StoredCorpus(given.dev) if row[0] and row[1]]
    strangers = [*sound[len(sound) // 2 :], *sound[: len(sound) // 2]]

    def scores(rows: Sequence[Row]) -> NDArray[np.float64]:
        """About 1 if neither side helps to predict the other, and lower the more they do."""
        others = [*islice(cycle(strangers), len(rows))]
        own = _entropies(there, rows, rows, 0) + _entropies(back, rows, rows, 1)
        return own / (_entropies(there, others, rows, 0) + _entropies(back, others, rows, 1))

    if (max_score := given.max_score) is None:
        max_score = _separating(scores(sound), scores(_misaligned(sound)))
        job.journal.notice(
            f"Chosen: max_score={max_score:.2f}, which best tells dev from dev misaligned."
        )
    raw = StoredCorpus(given.corpus)
    rest: Iterator[Row] = iter(raw)
    found = np.concatenate([*map(scores, iter(lambda: list(islice(rest, _BLOCK)), []))])
    np.save(job.output / "scores.npy", found.astype("<f4"))
    keep = found <= max_score
    kept = len(StoredCorpus.write(job.output, raw.sides, compress(raw, keep)))

    summary = f"Kept {kept:,} of {len(raw):,} pairs by dual cross-entropy."
    advice = "Train the two models longer, or raise `cleaning.dual_cross_entropy.max_score`."
    job.journal.params({"max_score": max_score})
    job.journal.metrics({"lines": len(raw), "kept": kept, "dual_cross_entropy": len(raw) - kept})
    dropped = islice(compress(raw, ~keep), 0, None, max(1, (len(raw) - kept) // _SHOWN))
    job.journal.artifact(
        DROPPED, "\n".join(f"{row[0]!r:.200} → {row[1]!r:.200}" for row in dropped)
    )
    if not kept:
        raise UserError(f"{summary} {advice}")
    if kept < len(raw) / 2:
        job.journal.alarm(f"WARNING: {summary} {advice}")
    else:
        job.journal.notice(summary)


def _entropies(
    model: Translator, given: Sequence[Row], predicted: Sequence[Row], side: int
) -> NDArray[np.float64]:
    """Per token of each predicted row's other side, after this side of the given row."""
    pairs = (
        (source[side][:_MAX_CHARACTERS], target[1 - side][:_MAX_CHARACTERS])
        for source, target in zip(given, predicted, strict=True)
    )
    return -np.array(model.score(pairs, per_token=True))


def _misaligned(rows: Sequence[Row]) -> list[Row]:
    """Each source with the target of the next in length, which is what the rules let through."""
    ordered = sorted(rows, key=lambda row: len(row[1]))
    return [(row[0], ordered[i - 1][1]) for i, row in enumerate(ordered)]


def _separating(sound: NDArray[np.float64], faulty: NDArray[np.float64]) -> float:
    """The limit with the fewest mistakes, where losing a sound pair counts as three."""
    limits = np.sort(np.concatenate([sound, faulty]))
    lost = len(sound) - np.searchsorted(np.sort(sound), limits, "right")
    return float(limits[np.argmin(3 * lost + np.searchsorted(np.sort(faulty), limits, "right"))])
