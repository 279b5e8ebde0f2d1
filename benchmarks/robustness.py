"""What augmentation gains and costs: `python -m benchmarks.robustness MULTI30K DIR`.

The test set is altered by rules of its own here, not by the ones that training uses.
"""

import string
from collections.abc import Callable
from pathlib import Path
from random import Random

from benchmarks import experiment, options
from benchmarks.corpus import raw_set
from nmt.corpus.lines import read_lines

AUGMENTED = {
    "augmentation": {
        **dict.fromkeys(("uppercase", "titlecase", "urls", "numbers", "emoji"), 0.04),
        "typos": 0.1,
        "subword_dropout": 0.02,
    },
    "tokenization": {"placeholders": True},
}
UNCORRECTED = {"decoding": {"corrections": False}}  # reuses the training
_rng = Random(0)
COPIED: dict[str, Callable[[], str]] = {
    "url": lambda: (
        f"https://{_rng.choice(('photos', 'news', 'wiki'))}.example.org/{_rng.randrange(999)}"
    ),
    "number": lambda: str(_rng.randrange(1000, 100_000)),
    "emoji": lambda: _rng.choice("😀😂😍👍🎉🐕🌊🚲🔥🙏"),
    "code": lambda: _rng.choice(("%s", "{name}", "<br/>")),
}


def misspell(line: str) -> str:
    """Two of the longer words each lose a letter, gain one, or have two exchanged."""
    words = line.split()
    long = [i for i, word in enumerate(words) if len(word) > 3]
    for i in _rng.sample(long, min(2, len(long))):
        word, at = words[i], _rng.randrange(1, len(words[i]) - 1)
        middle = (
            word[at + 1],
            _rng.choice(string.ascii_lowercase) + word[at : at + 2],
            word[at + 1] + word[at],
        )
        words[i] = word[:at] + _rng.choice(middle) + word[at + 2 :]
    return " ".join(words)


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("folder", type=Path, help="for the experiment")
    parser.add_argument("--epochs", type=float, default=4)
    given = parser.parse_args()

    folder = given.folder.absolute()
    pairs = [*zip(*raw_set(given.multi30k, "test_2016_flickr"), strict=True)]
    kinds = [[*COPIED][i % len(COPIED)] for i in range(len(pairs))]
    added = [COPIED[kind]() for kind in kinds]
    sets = {
        "clean": pairs,
        "upper": [(source.upper(), target.upper()) for source, target in pairs],
        "title": [(string.capwords(source), string.capwords(target)) for source, target in pairs],
        "typos": [(misspell(source), target) for source, target in pairs],
        "copying": [
            (f"{s} {text}", f"{t} {text}") for (s, t), text in zip(pairs, added, strict=True)
        ],
    }
    config = experiment.on_raw_multi30k(
        given.multi30k,
        data={"test": {name: experiment.write_pairs(folder / name, sets[name]) for name in sets}},
        model={"preset": "tiny"},
        training={"epochs": given.epochs},
        systems={
            "baseline": {},
            "augmented": AUGMENTED,
            "baseline_uncorrected": UNCORRECTED,
            "augmented_uncorrected": AUGMENTED | UNCORRECTED,
        },
    )
    store = experiment.run(config, folder)
    scores = experiment.bleu(store)
    for system in config["systems"]:
        print(system, ", ".join(f"{name} {scores[system, name]:.1f}" for name in ("dev", *sets)))
        lines = read_lines(store.translation(system, "copying"))
        kept = [
            k for k, text, line in zip(kinds, added, lines, strict=True) if line.count(text) == 1
        ]
        print("  copied:", ", ".join(f"{k} {kept.count(k) / kinds.count(k):.0%}" for k in COPIED))


if __name__ == "__main__":
    main()
