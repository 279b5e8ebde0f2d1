"""Settings for back-translation, which makes synthetic pairs from monolingual text."""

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
    Shards,
)


class Noise(Section):
    """Word-level noise that is applied to a source sentence. At least one word is always kept."""

    shuffle: NonNegative = 3.0
    """How far words may move. Each word's position gets a random offset between 0 and this value,
    and the words are then sorted by position. 0 keeps their order."""
    drop: Probability = 0.1
    """Probability that a word is removed."""
    blank: Probability = 0.1
    """Probability that a word is replaced by a reserved blank symbol."""


class Backtranslation(Section):
    """Back-translation. A reverse model (target to source) translates monolingual target-language
    text, and the resulting synthetic pairs are added to the training data."""

    operational = frozenset({"shards"})

    monolingual: OneOrMore[Name] = Field(default_factory=list)
    """Names of the corpora in `data.monolingual` to translate. Naming one turns back-translation
    on."""
    system: ModelName | None = None
    """An existing reverse model to use: a model folder, or the name of a system that translates
    from this system's target language to its source language. By default, a reverse model is
    trained with this system's settings."""
    method: Literal["beam", "greedy", "sampling", "top_k", "noised_beam"] = "beam"
    """The search that the reverse model uses. `noised_beam` is beam search, with
    `backtranslation.noise` applied to its output."""
    beam: Beam = 5
    """Beam size for `beam` and `noised_beam`."""
    top_k: Count = 10
    """Number of the likeliest tokens that `top_k` samples from."""
    temperature: Positive = 1.0
    """Sampling temperature for `sampling` and `top_k`. The logits are divided by it."""
    noise: Noise = Noise()
    tag: bool = True
    """Start each synthetic source with a reserved symbol, so that the model can tell it from real
    text (tagged back-translation)."""
    upsample: Count = 1
    """Number of times that each real pair is seen in an epoch. A synthetic pair is seen once."""
    ratio: Positive | None = None
    """Number of monolingual lines to translate for each real pair. The lines are a reproducible
    random sample. By default, or if there are too few, all lines are translated."""
    rounds: Annotated[int, Field(ge=1, le=10)] = 1
    """Number of rounds of iterated back-translation. In each round after the first, the previous
    round's forward model translates source-language monolingual text, and the reverse model is
    retrained with those pairs."""
    shards: Shards = 4
    """Number of jobs over which the translation is split."""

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
        return causes | ({"rounds": "when `system` names the reverse model"} if self.system else {})
