"""Converting one side's lines to ids and back with a Hugging Face tokeniser."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from nmt.text.code_syntax import SYMBOLS
from nmt.text.codec import Codec
from nmt.text.huggingface import OFFSET
from nmt.text.huggingface.tokenizer import Tokenizer
from nmt.text.spacing import single_spaced
from nmt.text.subwords import WORD_START
from nmt.text.vocabulary import EOS

# These models have no placeholder tokens, but they copy text such as `[X1]` well. So each
# placeholder symbol is written as such a stand-in.
_STAND_IN = re.compile(r"\[X([1-9]\d{0,8})\]")
_STAND_INS = {ord(symbol): f"[X{number}]" for number, symbol in enumerate(SYMBOLS, 1)}
_WORD_STARTS = (WORD_START, "Ġ")
_RARE_LETTER = "\U00010450"  # Shavian


@dataclass(frozen=True, kw_only=True)
class HuggingFaceCodec(Codec):
    """A `Codec` that uses a Hugging Face tokeniser.

    Unlike nmt's own codec, it loses the characters that the model's vocabulary lacks.
    """

    tokenizer: Tokenizer
    is_target: bool
    """Whether this is the target side, since Marian models segment the two sides differently."""
    controls: frozenset[int]
    """The model's own ids of the tokens that a translation must not contain."""
    lead: str = ""
    """Text to put before each line, such as the space between a prompt and its answer."""

    @cached_property
    def _spells_in_bytes(self) -> bool:
        """Whether the tokeniser falls back on bytes, and so can encode any character."""
        return _RARE_LETTER in self.spell(self.encode(_RARE_LETTER))

    def knows(self, character: str) -> bool:
        """Whether the vocabulary has the character. Always true with a byte fallback."""
        return self._spells_in_bytes or super().knows(character)

    def encode(self, line: str) -> list[int]:
        if not (line := single_spaced(line)):
            return []
        if self.placeholders:  # renumber a literal `[X1]`, so that it is not taken for a symbol
            line = _STAND_IN.sub(lambda found: f"[X{int(found[1]) + len(SYMBOLS)}]", line)
            line = line.translate(_STAND_INS)
        return [i + OFFSET for i in self.tokenizer.encode(self.lead + line, self.is_target)]

    def spell(self, ids: Iterable[int], unknown: Sequence[str] = ()) -> str:
        tags = self.vocabulary.language_tags.values()
        text = self.tokenizer.decode([i - OFFSET for i in ids if i >= OFFSET and i not in tags])
        # The last token may go on beyond a line break, and the last character may be incomplete.
        text = single_spaced(text.strip().partition("\n")[0].replace("\ufffd", ""))
        return _STAND_IN.sub(_as_symbol, text) if self.placeholders else text

    def pieces(self, line: str) -> list[str]:
        return [self.vocabulary.tokens[i] for i in self.encode(line)]

    def unknown_in(self, line: str) -> list[str]:
        return []

    def drops_text(self, ids: Sequence[int]) -> bool:
        """Whether `ids` has the model's unknown token, which `spell` drops.

        A model generates that token for a character that its vocabulary lacks, as T5 does for `Ö`.
        """
        unknown = self.tokenizer.unknown
        return unknown is not None and unknown + OFFSET in ids

    @property
    def never_output(self) -> list[int]:
        return [*(i for i in range(OFFSET) if i != EOS), *(i + OFFSET for i in self.controls)]

    def words(self, ids: Iterable[int]) -> list[list[int]]:
        words: list[list[int]] = []
        for i in ids:
            if not words or self.vocabulary.tokens[i].startswith(_WORD_STARTS):
                words.append([])
            words[-1].append(i)
        return words


def _as_symbol(stand_in: re.Match[str]) -> str:
    number = int(stand_in[1])
    return SYMBOLS[number - 1] if number <= len(SYMBOLS) else f"[X{number - len(SYMBOLS)}]"
