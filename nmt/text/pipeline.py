"""Everything between a line of text and a model's token ids."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from nmt.errors import UserError
from nmt.storage import read_json, write_json
from nmt.text.placeholders import SYMBOLS, mask_pair
from nmt.text.subwords import WORD_START, Segmenter
from nmt.text.tokenizers import Tokenizer, make_tokenizer
from nmt.text.vocabulary import EOS, PLACEHOLDERS, Vocabulary

FORMAT = 1

# The segmenter knows no symbol, and so spells each in its four bytes.
_SYMBOL_PIECES = {
    i: tuple(f"<0x{byte:02X}>" for byte in symbol.encode())
    for i, symbol in zip(PLACEHOLDERS, SYMBOLS, strict=True)
}
_SYMBOL_IDS = {pieces: i for i, pieces in _SYMBOL_PIECES.items()}
_SYMBOL_START = _SYMBOL_PIECES[PLACEHOLDERS[0]][0]


@dataclass(frozen=True)
class Codec:
    """One language's way to ids and back: `decode(encode(line))` is the line, white space aside."""

    language: str
    tokenization: str
    segmenter: Segmenter
    vocabulary: Vocabulary
    placeholders: bool = False
    """Whether the `SYMBOLS` that stand for inline codes get their reserved ids."""

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return make_tokenizer(self.tokenization, self.language)

    def encode(self, line: str) -> list[int]:
        return self.encode_tokenized(self._tokenizer.tokenize(" ".join(line.split())))

    def encode_tokenized(self, line: str) -> list[int]:
        pieces = self.segmenter.split(line)
        if not self.placeholders or _SYMBOL_START not in pieces:
            return self.vocabulary.ids(pieces)
        ids, position = [], 0
        while position < len(pieces):
            symbol = _SYMBOL_IDS.get(tuple(pieces[position : position + 4]))
            ids += [symbol] if symbol else self.vocabulary.ids([pieces[position]])
            position += 4 if symbol else 1
        return ids

    def decode(self, ids: Iterable[int]) -> str:
        spelt = _SYMBOL_PIECES if self.placeholders else {}
        pieces = [piece for i in ids for piece in spelt.get(i) or self.vocabulary.pieces([i])]
        text = self._tokenizer.detokenize(self.segmenter.join(pieces))
        return " ".join(text.split())  # a model can spell a line break in bytes

    @property
    def never_output(self) -> list[int]:
        allowed = {EOS, *(PLACEHOLDERS if self.placeholders else ())}
        return [i for i in range(self.vocabulary.reserved) if i not in allowed]

    def count_tags(self, ids: Iterable[int]) -> int:
        """The symbols before a sentence, which stand for no text."""
        return sum(1 for _ in takewhile(PLACEHOLDERS[0].__gt__, ids))

    def words(self, ids: Iterable[int]) -> list[list[int]]:
        """Group ids by the token of the tokeniser that they spell."""
        words: list[list[int]] = []
        for i in ids:
            if not words or self.vocabulary.tokens[i].startswith(WORD_START):
                words.append([])
            words[-1].append(i)
        return words


@dataclass(frozen=True)
class TextPipeline:
    source: Codec
    target: Codec

    @classmethod
    def joint(
        cls,
        source: str,
        target: str,
        tokenization: str,
        segmenter: Segmenter,
        table: Vocabulary,
        placeholders: bool = False,
    ) -> "TextPipeline":
        codec = Codec(source, tokenization, segmenter, table, placeholders)
        return cls(codec, replace(codec, language=target))

    def encode_pair(self, source: str, target: str) -> tuple[list[int], list[int]]:
        """From raw text, with its inline codes."""
        if self.source.placeholders:
            source, target = mask_pair(source, target)
        return self.source.encode(source), self.target.encode(target)

    def oriented(self, reverse: bool) -> "TextPipeline":
        return TextPipeline(self.target, self.source) if reverse else self

    def save(self, folder: Path) -> None:
        (folder / "subwords.model").write_bytes(self.source.segmenter.model)
        description = {
            "source": self.source.language,
            "target": self.target.language,
            "tokenization": self.source.tokenization,
            "placeholders": self.source.placeholders,
            "reserved": self.source.vocabulary.reserved,
            "tokens": self.source.vocabulary.tokens,
        }
        write_json(folder / "text.json", description, FORMAT)

    @classmethod
    def load(cls, folder: Path) -> "TextPipeline":
        text = read_json(folder / "text.json", FORMAT)
        try:
            segmenter = Segmenter((folder / "subwords.model").read_bytes())
        except RuntimeError:
            raise UserError(f"{folder / 'subwords.model'} is damaged. Copy it again.") from None
        table = Vocabulary(text["tokens"], text["reserved"])
        return cls.joint(
            text["source"],
            text["target"],
            text["tokenization"],
            segmenter,
            table,
            text.get("placeholders", False),
        )
