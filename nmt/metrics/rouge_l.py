"""ROUGE-L (Lin 2004)."""

from nmt.metrics.word_metric import WordMetric


class RougeL(WordMetric):
    """The F1 of the longest common subsequence of words."""

    heading = "ROUGE-L"

    @staticmethod
    def compare(output: list[str], reference: list[str]) -> float:
        from rapidfuzz.distance import LCSseq

        common = LCSseq.similarity(output, reference)
        return 2 * common / (len(output) + len(reference)) if common else 0.0
