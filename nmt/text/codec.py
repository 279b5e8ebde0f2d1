"""Converting a line in one language to token ids, and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

from nmt.text.code_syntax import SYMBOLS
from nmt.text.spacing import NO_BREAK, single_spaced, words_in
from nmt.text.subwords import WORD_START, Segmenter, Words
from nmt.text.tokenizers import Tokenizer, make_tokenizer
from nmt.text.vocabulary import EOS, PLACEHOLDERS, UNK, UNKNOWN_MARK, Vocabulary

# Placeholder symbols are not in SentencePiece's model, so it splits each into four byte pieces.
_SYMBOL_PIECES = {
    i: tuple(f"<0x{byte:02X}>" for byte in symbol.encode())
    for i, symbol in zip(PLACEHOLDERS, SYMBOLS, strict=True)
}
_SYMBOL_IDS = {pieces: i for i, pieces in _SYMBOL_PIECES.items()}
_SYMBOL_START = _SYMBOL_PIECES[PLACEHOLDERS[0]][0]
_MAX_CACHED_WORDS = 300_000


@dataclass(frozen=True)
class Codec:
    """The tokeniser, subword segmenter and vocabulary for one side of a model.

    `decode(encode(line))` returns the line, apart from white space and any unknown words.
    """

    language: str
    tokenization: str
    segmenter: Segmenter | Words
    vocabulary: Vocabulary
    placeholders: bool = False
    """Whether the `SYMBOLS` that replace inline codes are encoded as their reserved ids."""
    right_to_left: bool = False
    """Whether the model writes the last token first."""

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return make_tokenizer(self.tokenization, self.language)

    @cached_property
    def _word_cache(self) -> dict[str, list[int]]:
        return {}

    @cached_property
    def _characters(self) -> frozenset[str]:
        return frozenset("".join(self.vocabulary.tokens))

    @cached_property
    def _unknown_spaces(self) -> str:
        """The no-break spaces that the vocabulary lacks. They are encoded as ordinary spaces."""
        return "".join(space for space in NO_BREAK if space not in self._characters)

    def knows(self, character: str) -> bool:
        """Whether the training text had the character, as far as the vocabulary shows."""
        return character in self._characters

    def encode(self, line: str) -> list[int]:
        return self.in_reading_order(self._ids(self.pieces(line)))

    def decode(self, ids: Iterable[int]) -> str:
        return self.spell(self.in_reading_order(ids))

    def encode_tokenized(self, line: str) -> list[int]:
        """The ids of a line that is already tokenised, in reading order.

        No subword crosses a space, so each word's ids are cached.
        """
        ids, cache = list[int](), self._word_cache
        for word in words_in(line):
            if word not in cache:
                if len(cache) >= _MAX_CACHED_WORDS:
                    cache.clear()
                cache[word] = self._ids(self.segmenter.split(word))
            ids += cache[word]
        return ids

    def in_reading_order(self, ids: Iterable[int]) -> list[int]:
        """Reverse the ids for a right-to-left model. The same call converts in both directions."""
        return list(ids)[:: -1 if self.right_to_left else 1]

    def pieces(self, line: str) -> list[str]:
        """The line's subwords, as strings."""
        for space in self._unknown_spaces:
            line = line.replace(space, " ")
        return self.segmenter.split(self._tokenizer.tokenize(single_spaced(line)))

    def unknown_in(self, line: str) -> list[str]:
        """The line's pieces that the vocabulary lacks."""
        return [piece for piece in self.pieces(line) if self.vocabulary.ids([piece]) == [UNK]]

    def spell(self, ids: Iterable[int], unknown: Sequence[str] = ()) -> str:
        """Decode ids that are already in reading order to text.

        Each `UNK` is replaced by the next piece of `unknown`, or by `UNKNOWN_MARK` if none is left.
        """
        pieces, spare = list[str](), iter(unknown)
        for is_symbol, run in groupby(ids, lambda i: i < self.vocabulary.reserved):
            if not is_symbol:
                pieces += self.vocabulary.pieces(run)
                continue
            for i in run:
                if i == UNK:
                    pieces.append(next(spare, WORD_START + UNKNOWN_MARK))
                elif self.placeholders:
                    pieces += _SYMBOL_PIECES.get(i, ())
        text = self._tokenizer.detokenize(self.segmenter.join(pieces))
        return single_spaced(text)  # byte pieces can decode to a line break

    def drops_text(self, ids: Sequence[int]) -> bool:
        """Whether `ids` has an unknown token that `spell` drops silently.

        Always false here, because nmt's own codec writes `UNKNOWN_MARK` for it.
        """
        return False

    @property
    def never_output(self) -> list[int]:
        """The ids that a search must not generate, such as padding and language tags."""
        allowed = {EOS, *(PLACEHOLDERS if self.placeholders else ())}
        allowed |= {UNK} if isinstance(self.segmenter, Words) else set()
        symbols = [*range(self.vocabulary.reserved), *self.vocabulary.language_tags.values()]
        return [i for i in symbols if i not in allowed]

    def count_tags(self, ids: Iterable[int]) -> int:
        """The number of leading tag tokens in a source's ids, such as a target-language tag."""
        tags = self.vocabulary.language_tags.values()
        return sum(1 for _ in takewhile(lambda i: UNK < i < PLACEHOLDERS[0] or i in tags, ids))

    def words(self, ids: Iterable[int]) -> list[list[int]]:
        """Group subword ids into words, as the tokeniser split them."""
        words: list[list[int]] = []
        for i in ids:
            if not words or i == UNK or self.vocabulary.tokens[i].startswith(WORD_START):
                words.append([])
            words[-1].append(i)
        return words

    def _ids(self, pieces: list[str]) -> list[int]:
        if not self.placeholders or _SYMBOL_START not in pieces:
            return self.vocabulary.ids(pieces)
        ids, position = [], 0
        while position < len(pieces):
            symbol = _SYMBOL_IDS.get(tuple(pieces[position : position + 4]))
            ids += [symbol] if symbol else self.vocabulary.ids([pieces[position]])
            position += 4 if symbol else 1
        return ids
