from nmt.metrics.word_metric import WordMetric


class WordAccuracy(WordMetric):
    """The share of positions that have the reference's word, out of those of the longer line."""

    heading = "word accuracy"

    @staticmethod
    def compare(output: list[str], reference: list[str]) -> float:
        same = sum(ours == theirs for ours, theirs in zip(output, reference, strict=False))
        return same / max(1, len(output), len(reference))
