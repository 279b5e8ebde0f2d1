"""Synthetic pairs from monolingual text."""

from typing import Annotated, Literal

from pydantic import Field

from nmt.settings.building import ModelName
from nmt.settings.decoding import Beam, Decoding, options_unused_by
from nmt.settings.section import (
    Count,
    Name,
    NonNegative,
    OneOrMore,
    Positive,
    Probability,
    Section,
)


class Noise(Section):
    """What is done to the words of a source. One word always survives."""

    shuffle: NonNegative = 3.0
    """Words are sorted by their position plus a random number up to this."""
    drop: Probability = 0.1
    """Chance that a word is removed."""
    blank: Probability = 0.1
    """Chance that a word is replaced by the blank symbol."""


class Backtranslation(Section):
    """A reverse model translates target-language text, and the pairs join the training data."""

    operational = frozenset({"shards"})

    monolingual: OneOrMore[Name] = Field(default_factory=list)
    """Corpora from `data.monolingual`. Naming one turns back-translation on."""
    system: ModelName | None = None
    """A system with swapped `languages`, or a model folder, that translates. Without one, a reverse
    model is trained with this system's settings."""
    method: Literal["beam", "greedy", "sampling", "top_k", "noised_beam"] = "beam"
    """How the text is translated."""
    beam: Beam = 5
    """Hypotheses that `beam` and `noised_beam` keep."""
    top_k: Count = 10
    """Tokens that `top_k` chooses among."""
    temperature: Positive = 1.0
    """Divides the logits before sampling."""
    noise: Noise = Noise()
    tag: bool = True
    """Start each synthetic source with a reserved symbol."""
    upsample: Count = 1
    """Times that each real pair is seen in an epoch."""
    ratio: Positive | None = None
    """Translate a seeded sample of ⌊ratio × real pairs⌋ lines, or all if there are fewer."""
    rounds: Annotated[int, Field(ge=1, le=10)] = 1
    """Each further round retrains the reverse model on source-language text, translated by the
    forward model of the round before."""
    shards: Annotated[int, Field(ge=1, le=1000)] = 4
    """Jobs that share the translating."""

    @property
    def decoding(self) -> Decoding:
        method = "beam" if self.method == "noised_beam" else self.method
        return Decoding(
            method=method, beam=self.beam, top_k=self.top_k, temperature=self.temperature
        )

    def unused(self) -> dict[str, str]:
        options = [
            o for o in options_unused_by(self.method.removeprefix("noised_")) if o != "samples"
        ]
        if self.method != "noised_beam":
            options.append("noise")
        causes = dict.fromkeys(options, f"with `method: {self.method}`")
        return causes | ({"rounds": "when `system` does the translating"} if self.system else {})
