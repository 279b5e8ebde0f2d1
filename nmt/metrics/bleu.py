"""BLEU (Papineni et al. 2002)."""

from typing import Any

from nmt.errors import UserError
from nmt.metrics.base import SacreBleuMetric


class Bleu(SacreBleuMetric):
    """sacreBLEU's BLEU."""

    heading = "BLEU"

    @staticmethod
    def create(references: Any, tokenizer: str, lowercase: bool) -> Any:
        from sacrebleu.metrics import BLEU

        try:
            return BLEU(lowercase, force=True, tokenize=tokenizer, references=references)
        except RuntimeError:
            if not tokenizer.endswith("-mecab"):
                raise
            raise UserError(
                f"BLEU's tokeniser {tokenizer} needs the extra `{tokenizer[:2]}`. "
                f"Run: pip install 'sacrebleu[{tokenizer[:2]}]'"
            ) from None
