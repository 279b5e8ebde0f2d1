"""The inputs and outputs of a search, shared by the searches in torch and in CTranslate2."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from nmt.errors import UserError
from nmt.settings.decoding import MAX_BEAM, Decoding

Source = Sequence[list[int]]
"""A sentence's ids, with one list for each member of an ensemble."""
Phrase = tuple[int, ...]


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # without EOS
    log_probability: float  # with EOS

    def score(self, length_penalty: float) -> float:
        return self.log_probability / (len(self.ids) + 1) ** length_penalty


@dataclass(frozen=True)
class Guide:
    """The constraints on one sentence's translation in `guided_search`."""

    phrases: tuple[Phrase, ...] = ()
    """The token sequences that the translation must contain."""
    avoids_repeats: bool = False
    """Whether repeated trigrams are blocked."""
    length: float = inf
    """The expected number of tokens. Longer hypotheses are normalised as if they had this length.
    Otherwise one could offset the cost of an unlikely phrase by adding likely filler words."""

    @property
    def tokens(self) -> int:
        """The total number of tokens in the phrases."""
        return sum(map(len, self.phrases))

    def score(self, log_probability: float, tokens: int, length_penalty: float) -> float:
        return log_probability / (min(tokens, self.length) + 1) ** length_penalty


def hypotheses_for(settings: Decoding, n: int) -> int:
    """The beam size, or the number of samples, with which a search can return `n` hypotheses."""
    width = {"beam": settings.beam, "greedy": 1}.get(settings.method, n)
    if n > max(width, MAX_BEAM):
        raise UserError(
            f"Beam search gives at most {MAX_BEAM} translations. For {n}, set the method to "
            "`sampling`."
        )
    if n > width and settings.method == "greedy":
        raise UserError(f"Greedy search cannot give {n} translations. Set the method to `beam`.")
    if n > width:
        raise UserError(f"A beam of {width} cannot give {n} translations. Raise the beam to {n}.")
    return width
