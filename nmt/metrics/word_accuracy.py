from nmt.metrics.word_metric import WordMetric


class WordAccuracy(WordMetric):
    """The share of word positions at which the translation and the reference have the same word,
    counted over the longer of the two."""

    heading = "word accuracy"

    @staticmethod
    def compare(output: list[str], reference: list[str]) -> float:
        same = sum(ours == theirs for ours, theirs in zip(output, reference, strict=False))
        return same / max(1, len(output), len(reference))
