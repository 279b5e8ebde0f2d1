"""Corpus-level metrics: sacreBLEU's, and means of matches with the nearest reference."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU, CHRF, TER

from nmt.errors import UserError
from nmt.languages import base_language
from nmt.scoring import matching
from nmt.scoring.commands import sentence_scores
from nmt.settings.decoding import Scoring
from nmt.text.tokenizers import Segmented
from nmt.text.vocabulary import UNKNOWN_MARK

LOWER_IS_BETTER = ("ter", "loss")

# These languages do not put spaces between all words, which the usual tokeniser relies on.
_TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
_BY_CHARACTER = ("th", "lo", "km", "my", "bo", "dz")  # and for these, sacreBLEU has none
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # kana, Han, Hangul
_MATCHLESS = "\U0010fffd"
_SACREBLEU: dict[str, Any] = {
    "bleu": BLEU(),
    "chrf": CHRF(),
    "chrf++": CHRF(word_order=2),
    "ter": TER(),
}

Statistics = NDArray[np.float64]
"""Counts [sentences, k] that add up over sentences."""
Item = Sequence[str | None]
"""One sentence's references. None is a missing one."""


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
    ) -> None:
        """`references` has a list of lines for each reference. The last two are for commands."""
        rejoin = Segmented().detokenize if settings.rejoin else str
        # A blank beside a real reference is a missing one, and must not count as the shortest.
        by_sentence = ([*map(rejoin, item)] for item in zip(*references, strict=True))
        items: list[Item] = [
            [line or None for line in item] if any(item) else item for item in by_sentence
        ]
        streams: list[Any] = [list(stream) for stream in zip(*items, strict=True)]
        lowercase = settings.lowercase
        tokenizer = settings.tokenizer or _tokenizer_for(language, references[0])
        bleu = _bleu(lowercase, tokenizer, streams if "bleu" in settings.metrics else None)
        asian = tokenizer in _TOKENIZERS.values()
        makers: dict[str, Callable[[], Any]] = {
            "bleu": lambda: bleu,
            "chrf": partial(CHRF, lowercase=lowercase, references=streams),
            "chrf++": partial(CHRF, word_order=2, lowercase=lowercase, references=streams),
            "ter": partial(TER, normalized=asian, asian_support=asian, references=streams),
        }
        self.metrics: dict[str, Any] = {
            name: makers[name]() if name in makers else _Matching(name, items, bleu, lowercase)
            for name in settings.metrics
        }
        self._commands, self._folder = settings.commands or {}, folder
        self._texts = {"source": sources, "reference": [line or "" for line in streams[0]]}
        self.signatures = {
            name: str(metric.get_signature()) for name, metric in self.metrics.items()
        }
        self.signatures |= {
            name: f"command:{' '.join(text.split())}" for name, text in self._commands.items()
        }

    def __call__(self, hypotheses: Sequence[str]) -> list[Score]:
        return self.scores(self.statistics(hypotheses))

    def scores(self, statistics: dict[str, Statistics]) -> list[Score]:
        return [
            Score(name, score_of(name, rows.sum(0)), self.signatures[name])
            for name, rows in statistics.items()
        ]

    def statistics(self, hypotheses: Sequence[str]) -> dict[str, Statistics]:
        # An unknown word is never right, even where the reference has the same mark.
        lines = [line.replace(UNKNOWN_MARK, _MATCHLESS) for line in hypotheses]
        found = {
            name: metric._extract_corpus_statistics(lines, None)
            for name, metric in self.metrics.items()
        }
        for name, command in self._commands.items():
            texts = self._texts | {"translation": hypotheses}
            found[name] = [
                (score, 1) for score in sentence_scores(name, command, texts, self._folder)
            ]
        return {name: np.array(rows, float) for name, rows in found.items()}


def score_of(metric: str, total: Statistics) -> float:
    """From the sum of any sentences' statistics. Those of a mean are a sum and a count."""
    if metric not in _SACREBLEU:
        return float(total[0] / total[1])
    return _SACREBLEU[metric]._compute_score_from_stats(total.tolist()).score


class _Matching:
    """A function of `matching` on BLEU's tokens, with the interface of sacreBLEU's metrics."""

    def __init__(self, name: str, items: Sequence[Item], bleu: BLEU, lowercase: bool) -> None:
        self._match = getattr(matching, name)
        self._tokenizer = bleu.tokenizer
        self._lowercase = lowercase
        self._items = [[self._words(line) for line in item if line is not None] for item in items]

    def _extract_corpus_statistics(
        self, hypotheses: Sequence[str], _: None
    ) -> list[tuple[float, int]]:
        scored = zip(map(self._words, hypotheses), self._items, strict=True)
        return [
            (100 * max(self._match(words, other) for other in item), 1) for words, item in scored
        ]

    def get_signature(self) -> str:
        counts = set(map(len, self._items))
        references = counts.pop() if len(counts) == 1 else "var"
        case = "lc" if self._lowercase else "mixed"
        return f"nrefs:{references}|case:{case}|tok:{self._tokenizer.signature()}"

    def _words(self, line: str) -> list[str]:
        return self._tokenizer(line.lower() if self._lowercase else line).split()


def sentence_metric(name: str, language: str, settings: Scoring) -> Callable[[str, str], float]:
    """Smoothed BLEU or chrF, of a translation against one reference."""
    tokenizer = settings.tokenizer or _tokenizer_for(language, [])
    bleu = BLEU(settings.lowercase, tokenize=tokenizer, effective_order=True)
    metric = bleu if name == "bleu" else CHRF(lowercase=settings.lowercase)
    return lambda line, reference: metric.sentence_score(line, [reference]).score


def _bleu(lowercase: bool, tokenizer: str, references: Any) -> BLEU:
    try:
        return BLEU(lowercase, force=True, tokenize=tokenizer, references=references)
    except RuntimeError:
        if not tokenizer.endswith("-mecab"):
            raise
        raise UserError(
            f"BLEU's tokeniser {tokenizer} is not installed. "
            f"Run: pip install 'sacrebleu[{tokenizer[:2]}]'"
        ) from None


def _tokenizer_for(language: str, lines: Sequence[str]) -> str:
    if tokenizer := _TOKENIZERS.get(base_language(language)):
        return tokenizer
    if base_language(language) in _BY_CHARACTER:
        return "char"
    text = "".join(lines[:100])
    if len(_CJK.findall(text)) > len(text) / 2:  # as with `jp` or `cn`, which name countries
        raise UserError(
            f"The references are in a Chinese, Japanese or Korean script, but the language is "
            f"{language!r}, so BLEU would not find their words. Call it zh, ja or ko, or name "
            "BLEU's `tokenizer`. If source and target are swapped, set `columns`."
        )
    return "13a"


def merit(metric: str, scores: dict[str, float]) -> tuple[float, float]:
    """Higher is better. The loss breaks ties, as when an early model's BLEU is still zero."""
    return (-scores[metric] if metric in LOWER_IS_BETTER else scores[metric], -scores["loss"])
