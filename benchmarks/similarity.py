"""The similarity filter on a spoilt Multi30k: `python -m benchmarks.similarity MULTI30K FRENCH`.

The corpus is that of `benchmarks.cleaning`. The rules run first, and the filter chooses its own
threshold from what they keep.
"""

import tempfile
from itertools import compress
from pathlib import Path
from random import Random

import numpy as np

from benchmarks import options
from benchmarks.cleaning import print_kinds_left, spoil
from benchmarks.corpus import EN_DE
from nmt.alignment.choosing import encoder_folder
from nmt.alignment.encoder import Encoder
from nmt.alignment.similarity import BLOCK, scores_beside_mismatched
from nmt.alignment.threshold import choose_threshold
from nmt.corpus.cleaning import Cleaned
from nmt.corpus.stored import StoredCorpus
from nmt.hardware import tune_process
from nmt.settings.cleaning import Cleaning


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("french", type=Path, help="a file with French sentences, in any format")
    parser.add_argument("--pairs", type=int, help="take only a seeded sample of this size")
    given = parser.parse_args()

    kinds, pairs = spoil(given.multi30k, given.french)
    sample = sorted(Random(0).sample(range(len(pairs)), len(pairs))[: given.pairs])
    with tempfile.TemporaryDirectory() as scratch:
        raw = StoredCorpus.write(Path(scratch), ["source", "target"], (pairs[i] for i in sample))
        cleaned = Cleaned(raw, EN_DE, Cleaning())
        kept = [(row[0], row[1]) for row in cleaned.kept()]

    tune_process(None)
    encoder, scores, wrong = Encoder(encoder_folder("auto", ("en", "de"))), [], []
    for start in range(0, len(kept), BLOCK):
        own, mismatched = scores_beside_mismatched(kept[start : start + BLOCK], encoder)
        scores += own
        wrong += mismatched
    limit = choose_threshold(np.array(scores), np.array(wrong))

    left = {"reading": [kinds[i] for i in sample]}
    left["the rules"] = list(compress(left["reading"], cleaned.verdicts == 0))
    left["similarity"] = list(compress(left["the rules"], np.array(scores) >= limit))
    print(f"min_score {limit:.3g}")
    print_kinds_left(left)


if __name__ == "__main__":
    main()
