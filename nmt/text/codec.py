"""One language's way from a line of text to token ids, and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

from nmt.text.code_syntax import SYMBOLS
from nmt.text.spacing import NO_BREAK, single_spaced, words_in
from nmt.text.subwords import WORD_START, Segmenter, Words
from nmt.text.tokenizers import Tokenizer, make_tokenizer
from nmt.text.vocabulary import EOS, PLACEHOLDERS, UNK, UNKNOWN_MARK, Vocabulary

# The segmenter knows no symbol, and so spells each in its four bytes.
_SYMBOL_PIECES = {
    i: tuple(f"<0x{byte:02X}>" for byte in symbol.encode())
    for i, symbol in zip(PLACEHOLDERS, SYMBOLS, strict=True)
}
_SYMBOL_IDS = {pieces: i for i, pieces in _SYMBOL_PIECES.items()}
_SYMBOL_START = _SYMBOL_PIECES[PLACEHOLDERS[0]][0]
_KNOWN_WORDS = 300_000


@dataclass(frozen=True)
class Codec:
    """`decode(encode(line))` is the line, but for white space and any unknown words."""

    language: str
    tokenization: str
    segmenter: Segmenter | Words
    vocabulary: Vocabulary
    placeholders: bool = False
    """Whether the `SYMBOLS` that stand for inline codes get their reserved ids."""
    right_to_left: bool = False
    """Whether the model writes the last token first."""

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return make_tokenizer(self.tokenization, self.language)

    @cached_property
    def _known(self) -> dict[str, list[int]]:
        return {}

    @cached_property
    def _characters(self) -> frozenset[str]:
        return frozenset("".join(self.vocabulary.tokens))

    @cached_property
    def _unknown_spaces(self) -> str:
        """The no-break spaces that the training text lacked. They are read as plain ones."""
        return "".join(space for space in NO_BREAK if space not in self._characters)

    def knows(self, character: str) -> bool:
        """Whether the training text had the character, as far as the vocabulary shows."""
        return character in self._characters

    def encode(self, line: str) -> list[int]:
        return self.in_reading_order(self._ids(self.pieces(line)))

    def decode(self, ids: Iterable[int]) -> str:
        return self.spell(self.in_reading_order(ids))

    def encode_tokenized(self, line: str) -> list[int]:
        """No piece crosses a space, so each word's ids can be kept."""
        ids, known = list[int](), self._known
        for word in words_in(line):
            if word not in known:
                if len(known) >= _KNOWN_WORDS:
                    known.clear()
                known[word] = self._ids(self.segmenter.split(word))
            ids += known[word]
        return ids

    def in_reading_order(self, ids: Iterable[int]) -> list[int]:
        """From the model's order, or back to it."""
        return list(ids)[:: -1 if self.right_to_left else 1]

    def pieces(self, line: str) -> list[str]:
        for space in self._unknown_spaces:
            line = line.replace(space, " ")
        return self.segmenter.split(self._tokenizer.tokenize(single_spaced(line)))

    def unknown_in(self, line: str) -> list[str]:
        return [piece for piece in self.pieces(line) if self.vocabulary.ids([piece]) == [UNK]]

    def spell(self, ids: Iterable[int], unknown: Sequence[str] = ()) -> str:
        """The text of ids in reading order, with the `unknown` pieces for the unknown ones."""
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
        return single_spaced(text)  # a model can spell a line break in bytes

    @property
    def never_output(self) -> list[int]:
        allowed = {EOS, *(PLACEHOLDERS if self.placeholders else ())}
        allowed |= {UNK} if isinstance(self.segmenter, Words) else set()
        symbols = [*range(self.vocabulary.reserved), *self.vocabulary.language_tags.values()]
        return [i for i in symbols if i not in allowed]

    def count_tags(self, ids: Iterable[int]) -> int:
        """The number of symbols before a sentence, which stand for no text."""
        tags = self.vocabulary.language_tags.values()
        return sum(1 for _ in takewhile(lambda i: UNK < i < PLACEHOLDERS[0] or i in tags, ids))

    def words(self, ids: Iterable[int]) -> list[list[int]]:
        """Group ids by the token of the tokeniser that they spell."""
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
