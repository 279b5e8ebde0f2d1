"""A model's vocabulary: its tokens and their ids, including the reserved ones."""

import hashlib
from collections.abc import Iterable, Sequence

PAD, UNK, BOS, EOS, BACKTRANSLATED, BLANK, TO_SOURCE, TO_TARGET = range(8)

# Text is never encoded as one of these tokens, even if it contains the string `</s>`.
RESERVED = (
    *("<pad>", "<unk>", "<s>", "</s>", "<backtranslated>", "<blank>"),
    *("<to:source>", "<to:target>"),
    *(f"<placeholder:{number}>" for number in range(1, 25)),
)
PLACEHOLDERS = range(8, 32)
UNKNOWN_MARK = "⁇"  # how an unknown word is written in decoded text


# A multilingual model's tags, such as `<to aym>`, follow its subwords. No subword holds a space.
_LANGUAGE_TAG = "<to "


class Vocabulary:
    def __init__(self, tokens: Sequence[str], reserved: int) -> None:
        """A token's id is its index. The first `reserved` tokens are special, and are not text."""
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
        """A copy with those `pieces` appended that it lacks. Existing tokens keep their ids."""
        new = [piece for piece in pieces if piece not in self._ids]
        return Vocabulary([*self.tokens, *new], self.reserved)

    def with_language_tags(self, languages: Iterable[str]) -> "Vocabulary":
        return self.extended(f"{_LANGUAGE_TAG}{language}>" for language in sorted(languages))

    def __len__(self) -> int:
        return len(self.tokens)

    def summary(self) -> str:
        """The size and a short hash, for comparing vocabularies and naming them in messages."""
        digest = hashlib.sha256("\n".join(self.tokens).encode()).hexdigest()[:8]
        return f"{len(self):,} tokens ({digest})"

    def ids(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, UNK) for token in tokens]

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """The tokens of the ids, without reserved tokens and language tags."""
        tokens = (self.tokens[i] for i in ids if i >= self.reserved)
        return [token for token in tokens if not token.startswith(_LANGUAGE_TAG)]
