"""How text becomes tokens."""

from typing import Annotated, Literal

from pydantic import Field

from nmt.settings.section import Auto, Count, Section


class Tokenization(Section):
    """Splitting punctuation from words. Every split is marked, and undone in the output."""

    method: Literal["moses", "none"] = "moses"
    """Use `none` for text that is already tokenised."""
    placeholders: bool = False
    """Turn inline codes (`<b>`, `%s`, `{name}`, and those of TMX and XLIFF) into numbered symbols,
    in training and in translation. Each comes back exactly once, with tags properly nested."""


class Subwords(Section):
    """One BPE vocabulary for both languages, learnt from the parallel corpora."""

    size: Auto[Annotated[int, Field(ge=16, le=1_000_000)]] = None
    """Subwords to learn; fewer if the corpus has no more. The vocabulary adds 256 bytes and 32
    reserved symbols. `auto` is 4,000 to 32,000, by the number of pairs."""
    sample_pairs: Count = 1_000_000
    """A larger corpus is sampled down to this many pairs for learning them."""
