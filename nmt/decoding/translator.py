"""Raw text in, raw text out."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nmt.decoding.hypotheses import Hypothesis
from nmt.decoding.search import Search
from nmt.errors import UserError
from nmt.hardware import choose_device
from nmt.models.folder import TranslationModel
from nmt.settings.decoding import Decoding, options_unused_by
from nmt.settings.problems import explain
from nmt.text.placeholders import Codes

log = logging.getLogger(__name__)

_MAX_SUBWORD_CHARACTERS = 16  # SentencePiece's limit


@dataclass(frozen=True)
class Translation:
    text: str
    score: float
    """The log-probability, after the length penalty."""
    log_probability: float
    repairs: int = 0
    """Inline codes that the model lost, repeated or misplaced, and that were put right."""


class Translator:
    """Translates sentences with a model folder.

    Keyword arguments are the settings of `decoding`, and replace the ones that the folder holds.
    """

    def __init__(
        self,
        model: str | PathLike[str] | TranslationModel,
        *,
        device: str = "auto",
        seed: int = 1,
        **decoding: Any,
    ) -> None:
        if not isinstance(model, TranslationModel):
            model = TranslationModel.load(Path(model), choose_device(device))
        self._text = model.text
        self._settings = _override(model.decoding, decoding)
        banned = model.text.target.never_output
        self._search = Search(model.network, banned, self._settings, seed)

    def translate(self, sentences: Iterable[str], *, first_line: int = 1) -> list[str]:
        """One translation for each sentence; a blank one for a blank one."""
        return [best.text for (best,) in self.nbest(sentences, 1, first_line=first_line)]

    def nbest(
        self, sentences: Iterable[str], n: int, *, first_line: int = 1
    ) -> list[list[Translation]]:
        """The `n` best translations or `n` samples of each sentence, best first.

        Sentences are numbered from `first_line`, for warnings and to seed their samples.
        """
        if isinstance(sentences, str):
            raise TypeError("Pass a list of sentences, not one string.")
        lines = {i: " ".join(line.split()) for i, line in enumerate(sentences, first_line)}
        codes = {i: Codes(line) for i, line in lines.items() if self._text.source.placeholders}
        sources = {i: self._encode(codes[i].masked if codes else lines[i], i) for i in lines}
        found = self._search({i: source for i, source in sources.items() if source}, n)
        blank = [Hypothesis([], 0.0)] * n
        return [[self._finish(h, codes.get(i)) for h in found.get(i, blank)] for i in lines]

    def _finish(self, hypothesis: Hypothesis, codes: Codes | None) -> Translation:
        text = self._text.target.decode(hypothesis.ids)
        text, repairs = codes.restore(text) if codes else (text, 0)
        score = hypothesis.score(self._settings.length_penalty)
        return Translation(text, score, hypothesis.log_probability, repairs)

    def _encode(self, line: str, number: int) -> list[int]:
        limit = self._settings.max_source_length
        # More characters than this are sure to be more subwords than the limit.
        ids = self._text.source.encode(line[: (limit + 2) * _MAX_SUBWORD_CHARACTERS])
        if len(ids) > limit:
            log.warning("Line %d was cut to %d subwords. Split it into sentences.", number, limit)
        return ids[:limit]


def _override(stored: Decoding, changes: dict[str, Any]) -> Decoding:
    kept = stored.model_dump()
    try:
        method = Decoding(method=changes.get("method", stored.method)).method
        return Decoding.model_validate(kept | dict.fromkeys(options_unused_by(method)) | changes)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        setting = "".join(f"{name}: " for name in error["loc"])
        raise UserError(f"{setting}{explain(error, Decoding)}") from None
