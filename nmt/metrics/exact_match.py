from nmt.metrics.word_metric import WordMetric


class ExactMatch(WordMetric):
    """The share of translations that equal a reference after tokenisation."""

    heading = "exact match"

    @staticmethod
    def compare(output: list[str], reference: list[str]) -> float:
        return float(output == reference)
