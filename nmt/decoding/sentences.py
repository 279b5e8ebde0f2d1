"""A sentence on its way into a search, and out of it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from torch import Tensor

from nmt.decoding.alignments import Link, links, word_numbers
from nmt.decoding.hypotheses import Hypothesis
from nmt.settings.decoding import Decoding
from nmt.text.pipeline import TextPipeline
from nmt.text.placeholders import Codes
from nmt.text.vocabulary import UNK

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
    alignment: Sequence[Link] = ()
    """On request, each word of the text after the source word that it attended to most."""


class Sentence:
    def __init__(
        self, line: str, number: int, pipelines: Sequence[TextPipeline], settings: Decoding
    ) -> None:
        self._pipeline, self._settings = pipelines[0], settings
        line, limit = " ".join(line.split()), settings.max_source_length
        self._codes = Codes(line) if self._pipeline.source.placeholders else None
        masked = self._codes.masked if self._codes else line
        # More characters than this are sure to be more subwords than the limit.
        self.text = masked[: (limit + 2) * _MAX_SUBWORD_CHARACTERS]
        ids = [pipeline.encode_source(self.text) for pipeline in pipelines]
        if max(map(len, ids)) > limit:
            log.warning("Line %d was cut to %d subwords. Split it into sentences.", number, limit)
        self.ids = [view[:limit] for view in ids]  # as each member of an ensemble reads it

    def translated(self, found: Hypothesis, attention: Tensor | None, align: bool) -> Translation:
        """`attention` [T + 1, S + 1] is for unknown words and for alignments."""
        source, target, unknown = self._pipeline.source, self._pipeline.target, []
        ids, tags = target.in_reading_order(found.ids), source.count_tags(self.ids[0])
        if attention is not None:
            attention = attention[target.in_reading_order(range(len(ids))), tags:-1]
            if self._settings.replace_unknown:
                words, rows = source.pieces(self.text), zip(ids, attention, strict=True)
                unknown = [words[row.argmax()] for i, row in rows if i == UNK]
        text = target.spell(ids, unknown)
        text, repairs = self._codes.restore(text) if self._codes else (text, 0)
        score = found.score(self._settings.length_penalty)
        done = Translation(text, score, found.log_probability, repairs)
        if attention is None or not align or repairs:  # a repair moves the words
            return done

        unmask = self._codes.unmask if self._codes else str
        unread = source.unknown_in(self.text)
        source_words = word_numbers(self.ids[0][tags:], lambda i: unmask(source.spell(i, unread)))
        target_words = word_numbers(ids, lambda i: unmask(target.spell(i, unknown)))
        return replace(done, alignment=links(attention, source_words, target_words))
