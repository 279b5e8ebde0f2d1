"""ROUGE-L (Lin 2004)."""

from nmt.metrics.word_metric import WordMetric


class RougeL(WordMetric):
    """The F1 of the longest common subsequence of words."""

    heading = "ROUGE-L"

    @staticmethod
    def compare(output: list[str], reference: list[str]) -> float:
        # The usual dynamic programme, with each row of its table held in the bits of one integer:
        # a bit for each word of the reference (Hyyrö 2004).
        places: dict[str, int] = {}
        for position, word in enumerate(reference):
            places[word] = places.get(word, 0) | 1 << position
        row = full = (1 << len(reference)) - 1
        for word in output:
            matches = row & places.get(word, 0)
            row = ((row + matches) | (row - matches)) & full
        common = len(reference) - row.bit_count()
        return 2 * common / (len(output) + len(reference)) if common else 0.0
