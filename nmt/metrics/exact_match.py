from nmt.metrics.word_metric import WordMetric


class ExactMatch(WordMetric):
    """The share of sentences that have exactly the words of a reference."""

    heading = "exact match"

    @staticmethod
    def compare(output: list[str], reference: list[str]) -> float:
        return float(output == reference)
