"""The table of tokens that a model knows."""

import hashlib
from collections.abc import Iterable, Sequence

PAD, UNK, BOS, EOS, BACKTRANSLATED, BLANK, TO_SOURCE, TO_TARGET = range(8)

# No text is ever segmented into these, even text that spells them.
RESERVED = (
    *("<pad>", "<unk>", "<s>", "</s>", "<backtranslated>", "<blank>"),
    *("<to:source>", "<to:target>"),
    *(f"<placeholder:{number}>" for number in range(1, 25)),
)
PLACEHOLDERS = range(8, 32)
UNKNOWN_MARK = "⁇"  # an unknown word, in text


class Vocabulary:
    def __init__(self, tokens: Sequence[str], reserved: int) -> None:
        """The first `reserved` tokens are symbols that stand for no text."""
        self.tokens, self.reserved = tokens, reserved
        self._ids = {token: i for i, token in enumerate(tokens) if i >= reserved}

    @classmethod
    def from_pieces(cls, pieces: Iterable[str]) -> "Vocabulary":
        return cls([*RESERVED, *pieces], len(RESERVED))

    def __len__(self) -> int:
        return len(self.tokens)

    def summary(self) -> str:
        """Equal for equal vocabularies."""
        digest = hashlib.sha256("\n".join(self.tokens).encode()).hexdigest()[:8]
        return f"{len(self):,} tokens ({digest})"

    def ids(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, UNK) for token in tokens]

    def pieces(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[i] for i in ids if i >= self.reserved]
