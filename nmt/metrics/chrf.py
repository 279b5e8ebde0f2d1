"""chrF and chrF++ (Popović 2015, 2017)."""

from typing import Any

from nmt.metrics.base import SacreBleuMetric


class Chrf(SacreBleuMetric):
    """sacreBLEU's F-score of character n-grams."""

    heading = "chrF"
    word_order = 0

    @classmethod
    def create(cls, references: Any, tokenizer: str, lowercase: bool) -> Any:
        from sacrebleu.metrics import CHRF

        return CHRF(word_order=cls.word_order, lowercase=lowercase, references=references)


class ChrfPlusPlus(Chrf):
    """chrF with word unigrams and bigrams too."""

    heading = "chrF++"
    word_order = 2
