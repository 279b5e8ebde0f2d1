"""The similarity filter on ParaCrawl's judged pairs: `python -m benchmarks.crawled FILE TARGET`."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import mannwhitneyu

from nmt.alignment.choosing import encoder_folder
from nmt.alignment.encoder import Encoder
from nmt.alignment.similarity import scores_beside_mismatched
from nmt.alignment.threshold import choose_threshold
from nmt.corpus.lines import normalize, raw_lines
from nmt.corpus.opening import Source
from nmt.hardware import tune_process


def auc(scores: ArrayLike, is_sound: NDArray[np.bool_]) -> float:
    """The chance that a sound pair scores above a misaligned one."""
    sound, misaligned = np.asarray(scores)[is_sound], np.asarray(scores)[~is_sound]
    return mannwhitneyu(sound, misaligned).statistic / len(sound) / len(misaligned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="TSV: English, translation, Bicleaner, label")
    parser.add_argument("target", help="the translation's language")
    given = parser.parse_args()

    rows = [line.split("\t") for line in raw_lines(Source.at(given.file))]
    rows = [row for row in rows if row[-1] in ("V", "F", "A")]  # valid, free and misaligned
    is_sound = np.array([row[-1] != "A" for row in rows])
    tune_process(None)
    encoder = Encoder(encoder_folder("auto", ("en", given.target)))
    pairs = [(normalize(row[0]), normalize(row[1])) for row in rows]
    scores, wrong = map(np.array, scores_beside_mismatched(pairs, encoder))
    print(f"AUC {auc(scores, is_sound):.3f}")
    print(f"Bicleaner's AUC {auc([float(row[2]) for row in rows], is_sound):.3f}")
    for name, limit in {"auto": choose_threshold(scores, wrong), "fixed": 0.5}.items():
        caught, lost = (np.mean(scores[part] < limit) for part in (~is_sound, is_sound))
        print(f"{name} min_score {limit:.3g} drops {caught:.1%} of misaligned, {lost:.1%} of sound")


if __name__ == "__main__":
    main()
