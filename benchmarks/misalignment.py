"""Dual cross-entropy on a spoilt Multi30k: `python -m benchmarks.misalignment MULTI30K FRENCH DIR`.

The corpus is that of `benchmarks.cleaning`, and the two models see nothing else.
"""

import html
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from benchmarks import experiment, options
from benchmarks.cleaning import print_kinds_left, spoil
from nmt.corpus.stored import StoredCorpus
from nmt.plan.plan import Plan

MAX_SCORES = (0.8, 0.75)  # to compare with the one that `auto` chooses


def comparable(pair: Sequence[str]) -> tuple[str, ...]:
    """A pair in a form that is the same before and after nmt has read it."""
    return tuple(" ".join(html.unescape(side).split()) for side in pair)


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("french", type=Path, help="a file with French sentences, in any format")
    parser.add_argument("folder", type=Path, help="for the experiment")
    parser.add_argument("--epochs", type=float, default=3, help="of the two models")
    given = parser.parse_args()

    folder, (kinds, pairs) = given.folder.absolute(), spoil(given.multi30k, given.french)
    config = experiment.on_raw_multi30k(
        given.multi30k,
        data={"train": {"captions": experiment.write_pairs(folder / "spoilt", pairs)}},
        cleaning={"dual_cross_entropy": True},
        model={"preset": "tiny"},
        training={"epochs": given.epochs},
    )
    store = experiment.finish(experiment.start(config, folder, "--until", "rescore"), folder)

    kind_of = dict(zip(map(comparable, pairs), kinds, strict=True))
    clean, rescore = (
        store.result(stage, job.key)
        for stage in ("clean", "rescore")
        for job in Plan.load(store).jobs.values()
        if job.stage == stage
    )
    left = {
        step: [kind_of[comparable(row)] for row in StoredCorpus(result)]
        for step, result in (("the rules", clean), ("auto", rescore))
    }
    scores = np.load(rescore / "scores.npy")  # one for each pair that the rules kept
    for limit in MAX_SCORES:
        left[str(limit)] = list(compress(left["the rules"], scores <= limit))
    print_kinds_left(left)


if __name__ == "__main__":
    main()
