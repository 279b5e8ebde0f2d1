"""The base class of metrics that score each sentence by comparing its words with a reference's."""

from abc import abstractmethod
from collections.abc import Sequence

from nmt.metrics.base import Metric, References
from nmt.metrics.bleu import Bleu


class WordMetric(Metric):
    """A metric that is the mean of sentence scores, on a scale of 0 to 100.

    Each sentence is scored against the reference that gives it the best score.
    """

    @staticmethod
    @abstractmethod
    def compare(output: list[str], reference: list[str]) -> float:
        """Score one sentence from 0 to 1. Both arguments are tokenised with BLEU's tokeniser."""

    def __init__(self, references: References, tokenizer: str, lowercase: bool) -> None:
        self._tokenizer, self._lowercase = Bleu.create(None, tokenizer, False).tokenizer, lowercase
        self._references = [
            [self._words(line) for line in lines if line is not None]
            for lines in zip(*references, strict=True)
        ]
        counts = set(map(len, self._references))
        count, case = counts.pop() if len(counts) == 1 else "var", "lc" if lowercase else "mixed"
        self.signature = f"nrefs:{count}|case:{case}|tok:{self._tokenizer.signature()}"

    def statistics(self, hypotheses: Sequence[str]) -> list[tuple[float, int]]:
        best = min if self.lower_is_better else max
        return [
            (100 * best(self.compare(output, reference) for reference in references), 1)
            for output, references in zip(
                map(self._words, hypotheses), self._references, strict=True
            )
        ]

    def _words(self, line: str) -> list[str]:
        return self._tokenizer(line.lower() if self._lowercase else line).split()
