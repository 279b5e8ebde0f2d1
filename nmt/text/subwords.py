"""Splitting tokenised text into pieces: subwords with SentencePiece, or whole words."""

import io
from collections import Counter
from collections.abc import Iterable

import sentencepiece

from nmt.text.code_syntax import SYMBOLS
from nmt.text.escaping import Escape
from nmt.text.spacing import words_in
from nmt.text.vocabulary import UNKNOWN_MARK

WORD_START = "▁"
_ESCAPE = Escape(WORD_START, "␚")
_BUILT_IN = 1 + 256  # <unk>, and a piece for each byte
_MAX_WORD_CHARACTERS = 1000


class Segmenter:
    """A SentencePiece model without normalisation, so that `join` restores the text exactly."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(
        cls, lines: Iterable[str], size: int, threads: int = 1, method: str = "bpe"
    ) -> "Segmenter":
        """Learn `size` subwords, or fewer if the text is too small for that many."""
        # No subword crosses a space, so SentencePiece needs only the word counts.
        words = Counter(word for line in lines for word in words_in(_ESCAPE.hide(line)))
        characters: Counter[str] = Counter()
        for word, count in words.items():
            for character in word:
                characters[character] += count
        # Keep only the commonest characters, so that a large script leaves room for merges.
        alphabet = size - 1 if method == "character" else size * 3 // 4
        rare = {ord(c): " " for c, _ in characters.most_common()[alphabet:]}
        rare |= dict.fromkeys(map(ord, SYMBOLS), " ")  # they have reserved ids

        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(
                f"{word[:_MAX_WORD_CHARACTERS].translate(rare)}\t{count}"
                for word, count in words.items()
            ),
            input_format="tsv",
            model_writer=model,
            model_type={"character": "char"}.get(method, method),
            vocab_size=size + _BUILT_IN,
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=True,
            normalization_rule_name="identity",
            bos_id=-1,
            eos_id=-1,
            # The result of unigram training would depend on the number of threads.
            num_threads=1 if method == "unigram" else threads,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def extended(self, lines: Iterable[str], size: int) -> tuple["Segmenter", list[str]]:
        """Learn up to `size` more subwords for the characters that this model encodes as bytes.

        Return the extended segmenter and the new subwords. Each new subword contains such a
        character, so text without any is split as before.
        """
        from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

        model, text = ModelProto.FromString(self.model), list(lines)
        known = {piece.piece for piece in model.pieces}
        if all(character in known for character in set("".join(text)) - {" "}):
            return self, []
        method = TrainerSpec.ModelType.Name(model.trainer_spec.model_type).lower()
        learnt = ModelProto.FromString(Segmenter.learn(text, size, method=method).model).pieces
        new = [p for p in learnt if p.type == p.NORMAL and not known.issuperset(p.piece)]
        model.pieces.extend(new)
        return Segmenter(model.SerializeToString()), [piece.piece for piece in new]

    @property
    def pieces(self) -> list[str]:
        """Every piece that `split` can give."""
        return self._processor.id_to_piece(list(range(1, len(self._processor))))

    def split(self, line: str) -> list[str]:
        return self._processor.encode(_ESCAPE.hide(line), out_type=str)

    def join(self, pieces: list[str]) -> str:
        # An imported model's vocabulary may hold pieces of the other side's SentencePiece model.
        # Decoding leaves their `▁` in the text.
        text = self._processor.decode_pieces(pieces) if pieces else ""
        return _ESCAPE.restore(text.replace(WORD_START, " "))


class Words:
    """The segmenter of a word-level model: each token is one piece, and may be unknown."""

    def commonest(self, lines: Iterable[str], size: int) -> list[str]:
        counts = Counter(piece for line in lines for piece in self.split(line))
        del counts[WORD_START + UNKNOWN_MARK]
        return [piece for piece, _ in counts.most_common(size)]

    def extended(self, lines: Iterable[str], size: int) -> tuple["Words", list[str]]:
        """Like `Segmenter.extended`. The new pieces are the `size` commonest words of `lines`."""
        return self, self.commonest(lines, size)

    def split(self, line: str) -> list[str]:
        return [WORD_START + word for word in words_in(line)]

    def join(self, pieces: list[str]) -> str:
        return " ".join(piece[1:] for piece in pieces)
