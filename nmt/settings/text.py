"""How text becomes tokens."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from nmt.settings.section import Auto, Count, OneOrMore, Section

MASKING = 2
"""The version of the way in which training text is masked. The first release has 1."""


def _check_pattern(pattern: str) -> str:
    try:
        if re.fullmatch(pattern, ""):
            raise ValueError(f"{pattern!r} matches an empty text. Make it need a character")
    except re.error as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
    return pattern


class Tokenization(Section):
    """Splitting punctuation from words. Every split is marked, and undone in the output."""

    method: Literal["moses", "none", "segmented"] = "moses"
    """Use `none` for text that is already tokenised, and `segmented` for text that is in subwords
    marked with `@@` or `▁`. Those are joined in the output, and in the references before
    scoring."""
    placeholders: Auto[bool] = None
    """Turn [inline codes](how-to/localisation.md#codes) (`<b>`, `%s`, `{name}`, URLs, paths, and
    those of TMX and XLIFF) into numbered symbols, in training and in translation. `auto` does so if
    one in 50 of a training corpus's first pairs has a code, with `method: moses` and subwords."""
    protect: OneOrMore[Annotated[str, AfterValidator(_check_pattern)]] | None = None
    """Regular expressions for further text that is copied unchanged, as in `['SKU-\\d+']`."""

    def identity(self) -> dict[str, Any]:
        """Placeholders have a version of their own, so that a new kind of code retrains only the
        models that have them."""
        return super().identity() | {"placeholders": MASKING if self.placeholders else False}


class Subwords(Section):
    """The vocabulary, learnt from the parallel corpora."""

    method: Auto[Literal["bpe", "unigram", "character", "word"]] = None
    """`auto` is `bpe`, or `word` for segmented text. Only `word` has unknown tokens, shown as ⁇."""
    joint: bool = True
    """One for both languages, or else one for each."""
    size: Auto[Annotated[int, Field(ge=16, le=1_000_000)]] = None
    """Subwords to learn; fewer if the corpus has no more. The vocabulary adds 256 bytes and 32
    reserved symbols. `auto` is 4,000 to 32,000, by the number of pairs; 50,000 for words."""
    sample_pairs: Count = 1_000_000
    """A larger corpus is sampled down to this many pairs for learning them."""

    def method_for(self, tokenization: Tokenization) -> str:
        return self.method or ("word" if tokenization.method == "segmented" else "bpe")
