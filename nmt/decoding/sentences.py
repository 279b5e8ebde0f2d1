"""Encoding a prepared sentence for a search, and decoding its hypotheses to text and alignments."""

from collections.abc import Callable, Sequence

from nmt.decoding.alignments import Attention, Link, links, word_numbers
from nmt.decoding.hypotheses import Hypothesis
from nmt.settings.decoding import Decoding
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import UNK

_MAX_SUBWORD_CHARACTERS = 16  # SentencePiece's limit


class Sentence:
    """A prepared source with its ids. `is_truncated` is true if it exceeded the length limit."""

    def __init__(self, text: str, pipelines: Sequence[TextPipeline], settings: Decoding) -> None:
        self._pipeline, self._settings = pipelines[0], settings
        limit = settings.max_source_length
        self.text = truncated(text, settings)
        ids = [pipeline.encode_source(self.text) for pipeline in pipelines]
        self.is_truncated = max(map(len, ids)) > limit
        self.ids = [view[:limit] for view in ids]  # as each member of an ensemble reads it

    def text_of(self, found: Hypothesis, attention: Attention | None) -> str:
        """The text of a hypothesis. `attention` [T + 1, S + 1] is for replacing unknown words."""
        target = self._pipeline.target
        return target.spell(
            target.in_reading_order(found.ids), self._replacements(found, attention)
        )

    def aligned(
        self, found: Hypothesis, attention: Attention, unmask: Callable[[str], str]
    ) -> list[Link]:
        """A hypothesis's word alignment. `unmask` restores codes, which may be several words."""
        source, target = self._pipeline.source, self._pipeline.target
        unread, unknown = source.unknown_in(self.text), self._replacements(found, attention)
        read = self.ids[0][source.count_tags(self.ids[0]) :]
        written = target.in_reading_order(found.ids)
        source_words = word_numbers(read, lambda i: unmask(source.spell(i, unread)))
        target_words = word_numbers(written, lambda i: unmask(target.spell(i, unknown)))
        return links(self._text_attention(found, attention), source_words, target_words)

    def _replacements(self, found: Hypothesis, attention: Attention | None) -> list[str]:
        """For each unknown word of a hypothesis, the source word that it attended to most."""
        if attention is None or not self._settings.replace_unknown:
            return []
        words, ids = self._pipeline.source.pieces(self.text), found.ids
        ids = self._pipeline.target.in_reading_order(ids)
        rows = zip(ids, self._text_attention(found, attention), strict=True)
        return [words[row.argmax()] for i, row in rows if i == UNK]

    def _text_attention(self, found: Hypothesis, attention: Attention) -> Attention:
        """The attention [T, S] in reading order, without the source's tags and both sides' EOS."""
        rows = self._pipeline.target.in_reading_order(range(len(found.ids)))
        return attention[rows, self._pipeline.source.count_tags(self.ids[0]) : -1]


def truncated(text: str, settings: Decoding) -> str:
    """Cut off the part of a text that is sure to lie beyond `max_source_length` subwords.

    This bounds the time that preparing a very long line takes.
    """
    return text[: (settings.max_source_length + 2) * _MAX_SUBWORD_CHARACTERS]
