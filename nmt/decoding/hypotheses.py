"""What a search is asked for, and what it gives back, whether it runs in torch or in an export."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from nmt.errors import UserError
from nmt.settings.decoding import Decoding

Source = Sequence[list[int]]
"""A sentence's ids, as each network reads it."""
Phrase = tuple[int, ...]


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # without EOS
    log_probability: float  # with EOS

    def score(self, length_penalty: float) -> float:
        return self.log_probability / (len(self.ids) + 1) ** length_penalty


@dataclass(frozen=True)
class Guide:
    """What a sentence's translation must be like."""

    phrases: tuple[Phrase, ...] = ()
    avoids_repeats: bool = False
    """Whether no three tokens may come twice."""
    length: float = inf
    """The tokens that it is expected to have. More earn nothing from the length penalty, or padding
    would pay, by thinning out the cost of an unlikely phrase."""

    @property
    def tokens(self) -> int:
        return sum(map(len, self.phrases))

    def score(self, log_probability: float, tokens: int, length_penalty: float) -> float:
        return log_probability / (min(tokens, self.length) + 1) ** length_penalty


def hypotheses_for(settings: Decoding, n: int) -> int:
    """How many a search must follow for each sentence, to give `n`."""
    width = {"beam": settings.beam, "greedy": 1}.get(settings.method, n)
    if n > width:
        raise UserError(f"A beam of {width} cannot give {n} translations. Raise the beam to {n}.")
    return width
