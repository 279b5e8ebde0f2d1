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


# A multilingual model's tags, such as `<to aym>`, follow its subwords. No subword holds a space.
_LANGUAGE_TAG = "<to "


class Vocabulary:
    def __init__(self, tokens: Sequence[str], reserved: int) -> None:
        """The first `reserved` tokens are symbols that stand for no text."""
        self.tokens, self.reserved = tokens, reserved
        self._ids = {token: i for i, token in enumerate(tokens) if i >= reserved}
        self.language_tags = {
            token[len(_LANGUAGE_TAG) : -1]: i
            for token, i in self._ids.items()
            if token.startswith(_LANGUAGE_TAG)
        }
        """The id of each target language's tag."""

    @classmethod
    def from_pieces(cls, pieces: Iterable[str]) -> "Vocabulary":
        return cls([*RESERVED, *pieces], len(RESERVED))

    def extended(self, pieces: Iterable[str]) -> "Vocabulary":
        """With those of the pieces that it lacks at its end, so that every token keeps its id."""
        new = [piece for piece in pieces if piece not in self._ids]
        return Vocabulary([*self.tokens, *new], self.reserved)

    def with_language_tags(self, languages: Iterable[str]) -> "Vocabulary":
        return self.extended(f"{_LANGUAGE_TAG}{language}>" for language in sorted(languages))

    def __len__(self) -> int:
        return len(self.tokens)

    def summary(self) -> str:
        """Equal for equal vocabularies."""
        digest = hashlib.sha256("\n".join(self.tokens).encode()).hexdigest()[:8]
        return f"{len(self):,} tokens ({digest})"

    def ids(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, UNK) for token in tokens]

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """The tokens of those ids that stand for text."""
        tokens = (self.tokens[i] for i in ids if i >= self.reserved)
        return [token for token in tokens if not token.startswith(_LANGUAGE_TAG)]
