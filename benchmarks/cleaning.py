"""What cleaning does to a spoilt Multi30k: `python -m benchmarks.cleaning MULTI30K FRENCH DIR`."""

import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks import experiment, options
from benchmarks.corpus import EN_DE, raw_set
from nmt.corpus.cleaning import VERDICTS, Cleaned
from nmt.corpus.formats.units import Request
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.corpus.stored import StoredCorpus
from nmt.settings.cleaning import Cleaning

KINDS = ("sound", "misaligned", "copied", "swapped", "wrong language")


def spoil(multi30k: Path, french: Path) -> tuple[list[str], list[tuple[str, str]]]:
    """Each pair's kind, and the pairs. A twelfth is spoilt in each of the four ways."""
    sources, targets = raw_set(multi30k, "train")
    foreign = [u.targets[0] for u in CorpusReader([[Source.at(french)]], Request(None, "fr"))]
    rng = Random(0)
    kinds = [KINDS[max(0, i % 12 - 7)] for i in range(len(sources))]
    rng.shuffle(kinds)

    def spoilt(kind: str, source: str, target: str) -> tuple[str, str]:
        if kind == "wrong language":  # of the right length, so that only its language shows it
            drawn = rng.sample(foreign, 30)
            return source, min(drawn, key=lambda line: abs(len(line) - len(target)))
        if kind == "misaligned":
            return source, rng.choice(targets)
        if kind == "copied":
            return source, source
        return (target, source) if kind == "swapped" else (source, target)

    return kinds, [*map(spoilt, kinds, sources, targets)]


def print_kinds_left(left: dict[str, list[str]]) -> None:
    """Print a table of counts. `left` gives, for each step, the kind of each pair that it kept."""
    print(f"{'Left after':12}" + "".join(f"{kind:>16}" for kind in KINDS))
    for step, kinds in left.items():
        print(f"{step:12}" + "".join(f"{kinds.count(kind):16,}" for kind in KINDS))


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("french", type=Path, help="a file with French sentences, in any format")
    parser.add_argument("folder", type=Path, help="for the experiment")
    parser.add_argument("--epochs", type=float, default=4, help="0 trains nothing")
    given = parser.parse_args()

    kinds, pairs = spoil(given.multi30k, given.french)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = StoredCorpus.write(Path(scratch), ["source", "target"], pairs)
        cleaned = Cleaned(corpus, EN_DE, Cleaning())
    counts = Counter(zip(kinds, (VERDICTS[code] for code in cleaned.verdicts), strict=True))
    print(f"{'':12}" + "".join(f"{kind:>16}" for kind in KINDS))
    for verdict in (*cleaned.dropped, "kept"):
        print(f"{verdict:12}" + "".join(f"{counts[kind, verdict]:16,}" for kind in KINDS))
    if not given.epochs:
        return

    folder = given.folder.absolute()
    config = experiment.on_raw_multi30k(
        given.multi30k,
        data={
            "train": {"captions": experiment.write_pairs(folder / "spoilt", pairs)},
            "test": experiment.TEST,
        },
        model={"preset": "tiny"},
        training={"epochs": given.epochs},
        systems={"cleaned": {}, "unfiltered": {"cleaning": False}},
    )
    for (system, name), score in experiment.bleu(experiment.run(config, folder)).items():
        print(f"{system} on {name}: {score:.1f} BLEU")


if __name__ == "__main__":
    main()
