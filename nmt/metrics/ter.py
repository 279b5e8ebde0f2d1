"""Translation edit rate (Snover et al. 2006)."""

from typing import Any

from nmt.metrics.base import SacreBleuMetric


class Ter(SacreBleuMetric):
    """sacreBLEU's translation edit rate, where lower is better."""

    heading = "TER"
    lower_is_better = True

    @staticmethod
    def create(references: Any, tokenizer: str, lowercase: bool) -> Any:
        from sacrebleu.metrics import TER

        asian = tokenizer in ("zh", "ja-mecab", "ko-mecab")
        return TER(normalized=asian, asian_support=asian, references=references)
