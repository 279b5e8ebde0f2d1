"""How text becomes tokens."""

from typing import Annotated, Literal

from pydantic import Field

from nmt.settings.section import Auto, Count, Section


class Tokenization(Section):
    """Splitting punctuation from words. Every split is marked, and undone in the output."""

    method: Literal["moses", "none", "segmented"] = "moses"
    """Use `none` for text that is already tokenised, and `segmented` for text that is in subwords
    marked with `@@` or `▁`. Those are joined in the output, and in the references before
    scoring."""
    placeholders: bool = False
    """Turn inline codes (`<b>`, `%s`, `{name}`, and those of TMX and XLIFF) into numbered symbols,
    in training and in translation. Each comes back exactly once, with tags properly nested."""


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
