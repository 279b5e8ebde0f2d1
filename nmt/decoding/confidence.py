"""Estimating a translation's quality: a linear regression from search features to sentence chrF."""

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
_PRIOR_SENTENCES = 10  # in a fit, the default weights count as much as this many sentences


class ConfidenceFeatures(NamedTuple):
    """The features of one translation. Those that need a second hypothesis are None without one."""

    probability: float
    """The geometric mean of its tokens' probabilities."""
    surprise: float
    """log(1 - log-probability), which grows with the number of doubtful tokens."""
    length: float
    """The logarithm of its number of tokens."""
    shortfall: float
    """log(source tokens / translation tokens), or 0 if the translation is the longer."""
    agreement: float | None
    """Its mean similarity in characters to the search's other hypotheses."""
    lead: float | None
    """log(1 + its lead in log-probability over the best other hypothesis), or 0 if it is behind."""
    faults: float
    """The penalty for its faults, up to 3. See `CheckedOutput.faults`."""
    match: float
    """The similarity of the translation memory's match to the source, or 0 without a match."""
    characters: float
    """The logarithm of its number of characters. With `length`, this shows how long its subwords
    are. Long subwords are common words, which a model knows well."""
    character_probability: float
    """The geometric mean of its probability per four characters, since chrF counts characters."""
    ratio: float
    """log(its characters / the source's characters)."""
    ratio_squared: float
    """The square of `ratio`, with which a fit can peak at the usual ratio for the two languages."""


def features_of(
    found: Hypothesis,
    hypotheses: Sequence[Hypothesis],
    subwords: Sequence[str],
    source_length: int,
    texts: tuple[str, str],
    faults: int,
    match: float,
) -> ConfidenceFeatures:
    """The features of `found`, which is one of a search's `hypotheses`.

    `subwords` is the target vocabulary, and `texts` are the source and the finished translation.
    """
    tokens, others = len(found.ids) + 1, [other for other in hypotheses if other is not found]
    own, *theirs = ("".join([subwords[i] for i in one.ids]) for one in (found, *others))
    similarities = [Indel.normalized_similarity(own, other) for other in theirs]
    leads = [found.log_probability - other.log_probability for other in others]
    source_characters, characters = (len(text) + 1 for text in texts)
    ratio = math.log(characters / source_characters)
    return ConfidenceFeatures(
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
    """A linear model that predicts chrF / 100. The defaults are used until one has been fitted."""

    base: float = 0.5
    """The confidence when every feature is at its mean."""
    means: Sequence[float] = (0.5, 2.0, 2.3, 0.1, 0.7, 0.3, 0.0, 0.0, 3.7, 0.5, 0.0, 0.0)
    weights: Sequence[float] = (0.9, 0.0, 0.0, -0.1, 0.1, 0.0, -0.03, 0.0, 0.0, 0.0, 0.0, 0.0)

    def confidence(self, features: ConfidenceFeatures) -> float:
        # An older stored fit has weights for the first features only, so add new features last.
        terms = zip(features, self.means, self.weights, strict=False)
        estimate = self.base + sum(w * (x - mean) for x, mean, w in terms if x is not None)
        return round(min(0.99, max(0.0, estimate)), 3)  # 1 is for lines that need no model

    @classmethod
    def fit(cls, features: Sequence[ConfidenceFeatures], chrf: Sequence[float]) -> "Calibration":
        """Fit a ridge regression that shrinks towards the defaults, so a small dev set is safe."""
        prior = cls()
        if not features:
            return prior
        table, quality = np.array(features, float), np.array(chrf) / 100  # None becomes NaN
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
            if 0 < len(means) == len(weights) <= len(ConfidenceFeatures._fields):
                return cls(float(stored["base"]), means, weights)
        raise UserError(
            f"{file} is damaged. Copy it again, or delete it to use the default confidence."
        )


def _file(folder: Path, languages: tuple[str, str]) -> Path:
    return folder / f"confidence.{'-'.join(languages)}.json"
