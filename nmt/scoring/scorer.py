"""Scoring translations with the built-in metrics and the user's commands."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU, CHRF

from nmt.errors import UserError
from nmt.languages import base_language
from nmt.metrics import LOWER_IS_BETTER, METRICS, Metric
from nmt.scoring.commands import sentence_scores, signature_of
from nmt.scoring.table import WITHOUT_CODES
from nmt.settings.decoding import Scoring
from nmt.text.placeholders import without_codes
from nmt.text.tokenizers import Segmented
from nmt.text.vocabulary import UNKNOWN_MARK

# BLEU's default tokeniser splits at spaces, which these languages do not put between all words.
_TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
# Unspaced languages for which sacreBLEU has no tokeniser. They are scored by character.
_BY_CHARACTER = ("th", "lo", "km", "my", "bo", "dz")
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # kana, Han, Hangul
_CODED_SHARE = 0.03
_UNMATCHABLE = "\U0010fffd"  # a private-use character, which references do not contain

Statistics = NDArray[np.float64]
"""A metric's sufficient statistics, of shape [sentences, k]. Their sum gives the corpus score."""


@dataclass(frozen=True)
class Score:
    metric: str
    score: float
    signature: str


class Scorer:
    """Scores any number of outputs against the same references."""

    def __init__(
        self,
        references: Sequence[Sequence[str]],
        language: str,
        settings: Scoring,
        sources: Sequence[str] = (),
        folder: Path = Path(),
        codes: bool = True,
    ) -> None:
        """`references` has one list of lines per reference.

        `sources` and `folder` are only for external metrics, which run in that folder. If `codes`
        is false and the references have many inline codes, the codes are removed from references
        and hypotheses.
        """
        rejoin = Segmented().detokenize if settings.rejoin else str
        self._plain = not codes and has_codes(references[0])
        if self._plain:
            references = [[*map(without_codes, lines)] for lines in references]
        # A blank reference is treated as missing (None) if the sentence has another. Otherwise it
        # would count as the shortest reference in BLEU's brevity penalty.
        by_sentence = ([*map(rejoin, item)] for item in zip(*references, strict=True))
        items = [[line or None for line in item] if any(item) else item for item in by_sentence]
        streams = [list(stream) for stream in zip(*items, strict=True)]
        tokenizer = settings.tokenizer or _tokenizer_for(language, references[0])
        self.metrics = {
            name: METRICS[name](streams, tokenizer, settings.lowercase) for name in settings.metrics
        }
        self._commands, self._folder = settings.commands or {}, folder
        self._texts = {"source": sources, "reference": [line or "" for line in streams[0]]}
        note = "|codes:no" * self._plain
        self.signatures = {name: metric.signature + note for name, metric in self.metrics.items()}
        self.signatures |= {name: signature_of(text) for name, text in self._commands.items()}

    def __call__(self, hypotheses: Sequence[str]) -> list[Score]:
        return self.scores(self.statistics(hypotheses))

    def scores(self, statistics: dict[str, Statistics]) -> list[Score]:
        return [
            Score(name, score_of(name, rows.sum(0)), self.signatures[name])
            for name, rows in statistics.items()
        ]

    def statistics(self, hypotheses: Sequence[str]) -> dict[str, Statistics]:
        # An unknown token must not score, even if the reference contains the same symbol.
        lines = [line.replace(UNKNOWN_MARK, _UNMATCHABLE) for line in hypotheses]
        lines = [*map(without_codes, lines)] if self._plain else lines
        found = {name: metric.statistics(lines) for name, metric in self.metrics.items()}
        for name, command in self._commands.items():
            texts = self._texts | {"translation": hypotheses}
            found[name] = [
                (score, 1) for score in sentence_scores(name, command, texts, self._folder)
            ]
        return {name: np.array(rows, float) for name, rows in found.items()}


def has_codes(lines: Sequence[str]) -> bool:
    """Whether enough of these lines have inline codes for the codes to inflate a score."""
    return sum(without_codes(line) != line for line in lines) > _CODED_SHARE * len(lines)


def score_of(metric: str, total: Statistics) -> float:
    """Compute a metric's score from summed statistics. For an external metric, it is the mean."""
    return METRICS.get("bleu" if metric == WITHOUT_CODES else metric, Metric).score(total.tolist())


def sentence_metric(name: str, language: str, settings: Scoring) -> Callable[[str, str], float]:
    """Return a function that scores a translation against one reference: smoothed BLEU, or chrF."""
    tokenizer = settings.tokenizer or _tokenizer_for(language, [])
    bleu = BLEU(settings.lowercase, tokenize=tokenizer, effective_order=True)
    metric = bleu if name == "bleu" else CHRF(lowercase=settings.lowercase)
    return lambda line, reference: metric.sentence_score(line, [reference]).score


def _tokenizer_for(language: str, lines: Sequence[str]) -> str:
    if tokenizer := _TOKENIZERS.get(base_language(language)):
        return tokenizer
    if base_language(language) in _BY_CHARACTER:
        return "char"
    text = "".join(lines[:100])
    if len(_CJK.findall(text)) > len(text) / 2:  # as when the country code `jp` or `cn` was given
        raise UserError(
            "The references are in a Chinese, Japanese or Korean script, but the language is "
            f"{language!r}, so BLEU would not split them into words. Set the language to zh, ja "
            "or ko, or set BLEU's `tokenizer`. If source and target are swapped, set `columns`."
        )
    return "13a"


def sort_key(metric: str, scores: dict[str, float]) -> tuple[float, float]:
    """A sort key for checkpoints, where higher is better.

    The dev loss breaks ties, which occur when all checkpoints score 0 BLEU, for example.
    """
    return (-scores[metric] if metric in LOWER_IS_BETTER else scores[metric], -scores["loss"])
