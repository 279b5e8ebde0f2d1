"""BPE by SentencePiece, set up so that it changes no character."""

import io
from collections import Counter
from collections.abc import Iterable

import sentencepiece

from nmt.text.escaping import Escape
from nmt.text.placeholders import SYMBOLS

WORD_START = "▁"
_ESCAPE = Escape(WORD_START, "␚")
_BUILT_IN = 1 + 256  # <unk>, and a piece for each byte
_MAX_WORD_CHARACTERS = 1000


class Segmenter:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, lines: Iterable[str], size: int, threads: int = 1) -> "Segmenter":
        """Learn `size` subwords, or as many as the text has."""
        # BPE looks only inside words, so their counts are all that it needs.
        words = Counter(word for line in lines for word in _ESCAPE.hide(line).split())
        characters: Counter[str] = Counter()
        for word, count in words.items():
            for character in word:
                characters[character] += count
        # Leave room for merges where a script has more characters than the vocabulary has places.
        rare = {ord(c): " " for c, _ in characters.most_common()[size * 3 // 4 :]}
        rare |= dict.fromkeys(map(ord, SYMBOLS), " ")  # they have reserved ids

        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(
                f"{word[:_MAX_WORD_CHARACTERS].translate(rare)}\t{count}"
                for word, count in words.items()
            ),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=size + _BUILT_IN,
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=True,
            normalization_rule_name="identity",
            bos_id=-1,
            eos_id=-1,
            num_threads=threads,
            minloglevel=2,
        )
        return cls(model.getvalue())

    @property
    def pieces(self) -> list[str]:
        """Every piece that `split` can give."""
        return self._processor.id_to_piece(list(range(1, len(self._processor))))

    @property
    def size(self) -> int:
        """The number of learnt subwords."""
        return len(self._processor) - _BUILT_IN

    def split(self, line: str) -> list[str]:
        return self._processor.encode(_ESCAPE.hide(line), out_type=str)

    def join(self, pieces: list[str]) -> str:
        return _ESCAPE.restore(self._processor.decode_pieces(pieces)) if pieces else ""
