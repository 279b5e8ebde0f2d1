"""Dual cross-entropy on a spoilt Multi30k: `python -m benchmarks.misalignment MULTI30K FRENCH DIR`.

The corpus is that of `benchmarks.cleaning`, and the two models see nothing else.
"""

import html
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks import experiment, options
from benchmarks.cleaning import KINDS, spoil
from nmt.corpus.stored import StoredCorpus
from nmt.plan.plan import Plan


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
    print(f"{'Left after':12}" + "".join(f"{kind:>16}" for kind in KINDS))
    for job in Plan.load(store).jobs.values():
        if job.stage in ("clean", "rescore"):
            rows = StoredCorpus(store.result(job.stage, job.key))
            left = Counter(kind_of[comparable(row)] for row in rows)
            print(f"{job.stage:12}" + "".join(f"{left[kind]:16,}" for kind in KINDS))


if __name__ == "__main__":
    main()
