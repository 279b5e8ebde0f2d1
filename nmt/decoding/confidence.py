"""How good a translation probably is: a regression from what the search saw to sentence chrF."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from nmt.decoding.hypotheses import Hypothesis
from nmt.errors import UserError
from nmt.storage import read_json, write_json

FORMAT = 1
_PRIOR_SENTENCES = 10  # the weight of the default calibration in a fit


class Evidence(NamedTuple):
    """What bears on one translation's quality. None stands for what could not be measured."""

    probability: float
    """The geometric mean of its tokens' probabilities."""
    surprise: float
    """log(1 - log-probability), which grows with the number of doubtful tokens."""
    length: float
    """The logarithm of its tokens."""
    shortfall: float
    """The logarithm of how many times shorter than its source it is, or 0."""
    agreement: float | None
    """Its mean similarity in characters to the search's other hypotheses."""
    lead: float | None
    """log(1 + how far its log-probability is above that of the next hypothesis)."""
    faults: float
    match: float
    """The similarity of the memory's match, or 0."""
    characters: float
    """The logarithm of its characters. Long subwords are common words, which a model knows well."""
    character_probability: float
    """Its probability for every four characters, since chrF counts characters."""
    ratio: float
    """The logarithm of how many times as many characters as its source it has."""
    ratio_squared: float
    """With this, a fit can find the ratio that is usual for the two languages."""


def evidence_for(
    found: Hypothesis,
    rivals: Sequence[Hypothesis],
    subwords: Sequence[str],
    source_length: int,
    texts: tuple[str, str],
    faults: int,
    match: float,
) -> Evidence:
    """`subwords` is the vocabulary, and `texts` are the source and the finished translation."""
    tokens, others = len(found.ids) + 1, [rival for rival in rivals if rival is not found]
    own, *theirs = ("".join([subwords[i] for i in one.ids]) for one in (found, *others))
    similarities = [Indel.normalized_similarity(own, other) for other in theirs]
    leads = [found.log_probability - other.log_probability for other in others]
    source_characters, characters = (len(text) + 1 for text in texts)
    ratio = math.log(characters / source_characters)
    return Evidence(
        math.exp(found.log_probability / tokens),
        math.log1p(max(0.0, -found.log_probability)),
        math.log(tokens),
        max(0.0, math.log((source_length + 1) / tokens)),
        sum(similarities) / len(others) if others else None,
        math.log1p(max(0.0, min(leads))) if others else None,
        min(faults, 3),
        match,
        math.log(characters),
        math.exp(4 * found.log_probability / characters),
        ratio,
        ratio**2,
    )


@dataclass(frozen=True)
class Calibration:
    """A linear model of chrF ÷ 100. The defaults serve a model that has no calibration."""

    base: float = 0.5
    """The confidence where all evidence is at its mean."""
    means: Sequence[float] = (0.5, 2.0, 2.3, 0.1, 0.7, 0.3, 0.0, 0.0, 3.7, 0.5, 0.0, 0.0)
    weights: Sequence[float] = (0.9, 0.0, 0.0, -0.1, 0.1, 0.0, -0.03, 0.0, 0.0, 0.0, 0.0, 0.0)

    def confidence(self, evidence: Evidence) -> float:
        # A stored fit may know only the first kinds of evidence, so new kinds are added last.
        terms = zip(evidence, self.means, self.weights, strict=False)
        estimate = self.base + sum(w * (x - mean) for x, mean, w in terms if x is not None)
        return round(min(0.99, max(0.0, estimate)), 3)  # 1 is for what needed no model

    @classmethod
    def fit(cls, evidence: Sequence[Evidence], chrf: Sequence[float]) -> "Calibration":
        """Ridge regression towards the defaults, so that a small dev set does no harm."""
        prior = cls()
        if not evidence:
            return prior
        table, quality = np.array(evidence, float), np.array(chrf) / 100  # None becomes NaN
        table = np.where(np.isnan(table).all(0), prior.means, table)
        means = np.nanmean(table, 0)
        centred = np.nan_to_num(table - means)
        unexplained = quality - quality.mean() - centred @ prior.weights
        penalty = _PRIOR_SENTENCES * np.diag(centred.var(0) + 0.01)
        change = np.linalg.solve(centred.T @ centred + penalty, centred.T @ unexplained)
        return cls(float(quality.mean()), means.tolist(), (change + prior.weights).tolist())

    def save(self, folder: Path, languages: tuple[str, str]) -> None:
        write_json(_file(folder, languages), asdict(self), FORMAT)

    @classmethod
    def load(cls, folder: Path, languages: tuple[str, str]) -> "Calibration":
        if not (file := _file(folder, languages)).is_file():
            return cls()
        stored = read_json(file, FORMAT)
        with suppress(KeyError, TypeError, ValueError):
            means, weights = ([*map(float, stored[name])] for name in ("means", "weights"))
            if 0 < len(means) == len(weights) <= len(Evidence._fields):
                return cls(float(stored["base"]), means, weights)
        raise UserError(f"{file} is damaged. Copy it again, or delete it to go without it.")


def _file(folder: Path, languages: tuple[str, str]) -> Path:
    return folder / f"confidence.{'-'.join(languages)}.json"
