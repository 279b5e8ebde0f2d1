"""Everything between a line of text and a model's token ids."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from nmt.errors import UserError
from nmt.storage import read_json, write_json
from nmt.text.subwords import WORD_START, Segmenter
from nmt.text.tokenizers import Tokenizer, make_tokenizer
from nmt.text.vocabulary import Vocabulary

FORMAT = 1


@dataclass(frozen=True)
class Codec:
    """One language's way to ids and back: `decode(encode(line))` is the line, white space aside."""

    language: str
    tokenization: str
    segmenter: Segmenter
    vocabulary: Vocabulary

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return make_tokenizer(self.tokenization, self.language)

    def encode(self, line: str) -> list[int]:
        return self.encode_tokenized(self._tokenizer.tokenize(" ".join(line.split())))

    def encode_tokenized(self, line: str) -> list[int]:
        return self.vocabulary.ids(self.segmenter.split(line))

    def decode(self, ids: Iterable[int]) -> str:
        text = self._tokenizer.detokenize(self.segmenter.join(self.vocabulary.pieces(ids)))
        return " ".join(text.split())  # a model can spell a line break in bytes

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
        cls, source: str, target: str, tokenization: str, segmenter: Segmenter, table: Vocabulary
    ) -> "TextPipeline":
        codec = Codec(source, tokenization, segmenter, table)
        return cls(codec, replace(codec, language=target))

    def oriented(self, reverse: bool) -> "TextPipeline":
        return TextPipeline(self.target, self.source) if reverse else self

    def save(self, folder: Path) -> None:
        (folder / "subwords.model").write_bytes(self.source.segmenter.model)
        description = {
            "source": self.source.language,
            "target": self.target.language,
            "tokenization": self.source.tokenization,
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
        return cls.joint(text["source"], text["target"], text["tokenization"], segmenter, table)
