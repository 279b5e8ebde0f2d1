"""Corpus-level metrics, by sacreBLEU."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from nmt.errors import UserError
from nmt.settings.decoding import Scoring
from nmt.text.languages import base_language

# These languages do not put spaces between all words, which the usual tokeniser relies on.
_TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # kana, Han, Hangul


@dataclass(frozen=True)
class Score:
    metric: str
    score: float
    signature: str


class Scorer:
    """Scores any number of outputs against the same references."""

    def __init__(
        self, references: Sequence[Sequence[str]], language: str, settings: Scoring
    ) -> None:
        """`references` has a list of lines for each reference."""
        # A blank beside a real reference is a missing one, and must not count as the shortest.
        items = [
            [line or None for line in item] if any(item) else item
            for item in zip(*references, strict=True)
        ]
        streams = [list(stream) for stream in zip(*items, strict=True)]
        tokenizer = settings.tokenizer or _tokenizer_for(language, references[0])
        try:
            bleu = BLEU(settings.lowercase, force=True, tokenize=tokenizer, references=streams)
        except RuntimeError:
            if not tokenizer.endswith("-mecab"):
                raise
            raise UserError(
                f"BLEU's tokeniser {tokenizer} is not installed. "
                f"Run: pip install 'sacrebleu[{tokenizer[:2]}]'"
            ) from None
        self._metrics = {
            "bleu": bleu,
            "chrf": CHRF(lowercase=settings.lowercase, references=streams),
        }

    def __call__(self, hypotheses: Sequence[str]) -> list[Score]:
        return [
            Score(name, metric.corpus_score(hypotheses, None).score, str(metric.get_signature()))
            for name, metric in self._metrics.items()
        ]


def _tokenizer_for(language: str, lines: Sequence[str]) -> str:
    if tokenizer := _TOKENIZERS.get(base_language(language)):
        return tokenizer
    text = "".join(lines[:100])
    if len(_CJK.findall(text)) > len(text) / 2:  # as with `jp` or `cn`, which name countries
        raise UserError(
            f"The references are in a Chinese, Japanese or Korean script, but the language is "
            f"{language!r}, so BLEU would not find their words. Call it zh, ja or ko, or name "
            "BLEU's `tokenizer`."
        )
    return "13a"


def merit(metric: str, scores: dict[str, float]) -> tuple[float, float]:
    """Higher is better. The loss breaks ties, as when an early model's BLEU is still zero."""
    return (-scores["loss"] if metric == "loss" else scores[metric], -scores["loss"])
