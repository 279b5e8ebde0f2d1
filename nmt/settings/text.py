"""Settings for tokenisation and for the subword vocabulary."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from nmt.settings.section import Auto, Count, OneOrMore, Section

MASKING = 2
"""The version of the rules that replace inline codes by placeholders. It is part of the cache key
of each model that uses placeholders."""


def _check_pattern(pattern: str) -> str:
    try:
        if re.fullmatch(pattern, ""):
            raise ValueError(
                f"{pattern!r} matches the empty string. Make it match at least one character"
            )
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a valid regular expression: {error}") from None
    return pattern


class Tokenization(Section):
    """Tokenisation, which splits punctuation from words before subwords are applied. Every split is
    marked, so it can be undone exactly in the output."""

    method: Literal["moses", "none", "segmented"] = "moses"
    """`moses` applies the Moses tokeniser. Use `none` for text that is already tokenised, and
    `segmented` for text that is already split into subwords marked with `@@` or `▁`. Such subwords
    are joined in the output, and in the references before scoring."""
    placeholders: Auto[bool] = None
    """Replace [inline codes](how-to/localisation.md#codes) (`<b>`, `%s`, `{name}`, URLs, paths, and
    the tags of TMX and XLIFF) by numbered placeholders in training and in translation, and restore
    them in the output. `auto` is on if any training corpus has a code in at least 2% of its first
    pairs, provided that the system uses `method: moses` and subwords."""
    protect: OneOrMore[Annotated[str, AfterValidator(_check_pattern)]] | None = None
    """Regular expressions for more text to copy into the translation unchanged, as in
    `['SKU-\\d+']`."""

    def identity(self) -> dict[str, Any]:
        """This section's part of a cache key, with the version `MASKING` in place of `true`.

        A change to the rules for placeholders then retrains only the models that use them.
        """
        return super().identity() | {"placeholders": MASKING if self.placeholders else False}


class Subwords(Section):
    """The vocabulary, which is learnt from the parallel corpora."""

    method: Auto[Literal["bpe", "unigram", "character", "word"]] = None
    """The kind of vocabulary. `auto` is `bpe`, or `word` for segmented text. Only `word` can have
    unknown tokens, which are shown as ⁇."""
    joint: bool = True
    """Learn one vocabulary for both languages. With `false`, each language gets its own."""
    size: Auto[Annotated[int, Field(ge=16, le=1_000_000)]] = None
    """Number of subwords to learn, or fewer if the corpus is too small. The vocabulary also has 256
    bytes and 32 reserved symbols. `auto` is 4,000 to 32,000, depending on the number of pairs, and
    50,000 for `method: word`."""
    sample_pairs: Count = 1_000_000
    """Most pairs to learn the vocabulary from. A larger corpus is sampled down to this size."""

    def method_for(self, tokenization: Tokenization) -> str:
        return self.method or ("word" if tokenization.method == "segmented" else "bpe")
