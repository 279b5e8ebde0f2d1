"""The interface of a metric, and the adapter for sacreBLEU's metrics."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar

References = Sequence[Sequence[str | None]]
"""One list of lines per reference. A line is None if the sentence lacks that reference."""


class Metric(ABC):
    """A corpus-level metric. The docstring of a subclass is its entry in `nmt settings`.

    A score is computed from the sum of the sentences' statistics, so that a significance test can
    resample the sentences without scoring them again.
    """

    heading: ClassVar[str]
    """The metric's name in tables."""
    lower_is_better: ClassVar[bool] = False
    signature: str
    """The options that the scores depend on, in the style of sacreBLEU's signatures."""

    @abstractmethod
    def __init__(self, references: References, tokenizer: str, lowercase: bool) -> None:
        """`tokenizer` is the name of BLEU's tokeniser for the references' language."""

    @abstractmethod
    def statistics(self, hypotheses: Sequence[str]) -> Sequence[Sequence[float]]:
        """Return one row of sufficient statistics per sentence, such as BLEU's n-gram counts."""

    @classmethod
    def score(cls, total: Sequence[float]) -> float:
        """Compute the score from the sum of the rows of `statistics`.

        The default is the mean of sentence scores, for rows of the form `(score, 1)`.
        """
        return total[0] / total[1] if total[1] else 0.0


class SacreBleuMetric(Metric):
    """A metric that sacreBLEU computes."""

    @staticmethod
    @abstractmethod
    def create(references: Any, tokenizer: str, lowercase: bool) -> Any:
        """Construct sacreBLEU's object for the metric. `references` may be None."""

    def __init__(self, references: References, tokenizer: str, lowercase: bool) -> None:
        self._metric = self.create(references, tokenizer, lowercase)
        self.signature = str(self._metric.get_signature())

    def statistics(self, hypotheses: Sequence[str]) -> Sequence[Sequence[float]]:
        return self._metric._extract_corpus_statistics(hypotheses, None)

    @classmethod
    def score(cls, total: Sequence[float]) -> float:
        return cls._without_references()._compute_score_from_stats(total).score

    @classmethod
    @cache
    def _without_references(cls) -> Any:
        return cls.create(None, "none", False)
