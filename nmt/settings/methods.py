"""Ways of training beyond plain cross-entropy on the parallel corpora.

A method is registered by its line in `Methods`. The module of the same name in
`nmt.training.methods` implements it; that module needs torch, so the settings are kept apart here.
"""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from nmt.settings.backtranslation import Noise
from nmt.settings.building import ModelName
from nmt.settings.decoding import Beam, Decoding
from nmt.settings.section import (
    Auto,
    Count,
    Name,
    NonNegative,
    OneOrMore,
    Positive,
    Probability,
    Section,
    Switched,
)

Share = Annotated[float, Field(gt=0, lt=1)]
Function = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*:\w+$")]


class Method(Section):
    """A method's settings, and what must be known about the method before training starts.

    A value in place of the section is its first setting: `rdrop: 2` is `rdrop: {alpha: 2}`.
    """

    writes_both_languages: ClassVar[bool] = False
    """Whether the model also learns to write the source language, so that sources need a tag."""

    def streams(self) -> list[str]:
        """The names of the streams that it may add, which `phases` can weigh."""
        return []

    def follows_limit(self) -> bool:
        """Whether it starts or stops at a share of the training's limit."""
        return False

    def needs_cross_entropy(self) -> bool:
        """Whether it only changes the cross-entropy loss, and has no effect without that."""
        return False

    @model_validator(mode="before")
    @classmethod
    def _first_alone(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Method) else {next(iter(cls.model_fields)): given}


class RDrop(Method):
    """R-Drop: each batch passes through the model twice with different dropout, and a loss on the
    difference between the two predictions is added."""

    alpha: Positive = 2.0
    """Multiplies the mean of the two KL divergences, which is added to the passes' mean loss."""

    def needs_cross_entropy(self) -> bool:
        return True


class ScheduledSampling(Method):
    """The decoder is fed some of its own predictions, from a first pass."""

    probability: Share = 0.1
    """The chance that an input token of the decoder is replaced by the model's own prediction."""

    def needs_cross_entropy(self) -> bool:
        return True


class WordNoise(Method):
    """The decoder's input embeddings are multiplied by noise."""

    sigma: Positive = 0.3
    """The standard deviation of the noise, whose mean is 1."""

    def needs_cross_entropy(self) -> bool:
        return True


class Bidirectional(Method):
    """The first part of training also learns the opposite direction, from the stream `swapped`."""

    writes_both_languages = True

    share: Share = 0.5
    """The length of that first part, as a share of the training's limit."""

    def streams(self) -> list[str]:
        return ["swapped"]

    def follows_limit(self) -> bool:
        return True


class MovingAverage(Method):
    """Keeps an exponential moving average of the weights, as the candidate `moving_average`."""

    decay: Share = 0.999
    """The share of the average that each update keeps. It is lower early in training, so that the
    average covers about the last tenth of the updates."""


class Curriculum(Method):
    """Easy pairs come first."""

    by: Literal["length", "complexity"] = "length"
    """`length` takes the shortest first. `complexity` makes a shuffled pass over the 200 pairs with
    the fewest and commonest tokens, then over twice as many, and so on."""
    epochs: Count = 1
    """Number of epochs that are ordered by length."""

    def unused(self) -> dict[str, str]:
        return {"epochs": "by complexity"} if self.by == "complexity" else {}


class OnlineBacktranslation(Method):
    """One model learns both directions, and back-translates each batch of monolingual text with its
    current weights. The other direction is published as `<system>.reverse`."""

    references = frozenset({"monolingual"})
    writes_both_languages = True

    monolingual: OneOrMore[Name] = Field(min_length=1)
    """Corpora from `data.monolingual`. Each side that they have gives a stream."""
    ratio: Positive | None = None
    """Use a seeded sample of ⌊ratio × real pairs⌋ lines of each side."""
    weight: Positive = 1.0
    """The weight of each synthetic stream's loss."""
    after: Auto[Probability] = None
    """The share of the training's limit after which back-translation starts. `auto` is 0.15."""
    tag: bool = True
    """Start each synthetic source with a reserved symbol."""

    def streams(self) -> list[str]:
        return ["swapped", "online_backtranslation.source", "online_backtranslation.target"]

    def follows_limit(self) -> bool:
        return self.after != 0


class Denoising(Method):
    """Adds streams in which the model learns to rebuild sentences from noisy copies."""

    references = frozenset({"monolingual"})
    writes_both_languages = True

    monolingual: OneOrMore[Name] = Field(default_factory=list)
    """Corpora from `data.monolingual`. Each of `sides` that they have gives a stream."""
    parallel: Auto[bool] = None
    """Use the text of the parallel corpora, as streams of their own. `auto` does if there is no
    monolingual text."""
    sides: OneOrMore[Literal["source", "target"]] = Field(
        default=["source", "target"], min_length=1
    )
    """The sides of the data whose language is denoised."""
    ratio: Positive | None = None
    """Use a seeded sample of ⌊ratio × real pairs⌋ lines of each side's monolingual text."""
    weight: Positive = 0.5
    """The weight of each stream's loss."""
    noise: Noise = Noise(drop=0.2, blank=0.2)

    @model_validator(mode="before")
    @classmethod
    def _keep_own_noise(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("noise"), dict):
            return given | {"noise": dict(cls.model_fields["noise"].default) | given["noise"]}
        return given

    def unused(self) -> dict[str, str]:
        if self.parallel is False and not self.monolingual:
            return {"parallel": "but to leave it no text"}
        return {} if self.monolingual else {"ratio": "without `monolingual`"}

    def streams(self) -> list[str]:
        kinds = {"parallel": self.uses_parallel, "monolingual": self.monolingual}
        return [f"denoising.{kind}.{side}" for kind in kinds if kinds[kind] for side in self.sides]

    @property
    def uses_parallel(self) -> bool:
        return not self.monolingual if self.parallel is None else self.parallel


class Distillation(Method):
    """Learning from the predictions of other models."""

    operational = frozenset({"shards"})
    references = frozenset({"teachers", "monolingual"})

    teachers: OneOrMore[ModelName] = Field(min_length=1)
    """Systems, ensembles or model folders. Their probabilities are averaged."""
    level: Literal["word", "sequence"] = "word"
    """`word` learns the teachers' distribution at each position, and needs their vocabulary.
    `sequence` trains on their translations of the sources."""
    weight: Annotated[float, Field(gt=0, le=1)] = 0.5
    """Word: the teachers' share of the loss."""
    top_k: Count = 8
    """Word: number of the likeliest tokens that are kept of the teachers' distribution."""
    search: Literal["beam", "mbr"] = "beam"
    """Sequence: the teachers' search."""
    beam: Beam = 5
    """Sequence: the size of the teachers' beam."""
    monolingual: OneOrMore[Name] = Field(default_factory=list)
    """Sequence: corpora whose source-language text the teachers translate too."""
    keep_real: bool = True
    """Sequence: train on the real targets as well."""
    shards: Auto[Annotated[int, Field(ge=1, le=1000)]] = None
    """Sequence: number of jobs that share the translating. `auto` is `backtranslation.shards`."""

    def unused(self) -> dict[str, str]:
        of_words, of_sequences = (
            ("weight", "top_k"),
            ("search", "beam", "monolingual", "keep_real", "shards"),
        )
        other = of_sequences if self.level == "word" else of_words
        mbr = {"beam": "with `search: mbr`"} if self.search == "mbr" else {}
        return mbr | dict.fromkeys(other, f"with `level: {self.level}`")

    def needs_cross_entropy(self) -> bool:
        return self.level == "word"

    @property
    def decoding(self) -> Decoding:
        return Decoding(method=self.search, beam=self.beam)


class Reinforce(Method):
    """REINFORCE: the model samples several translations of each source, and learns to prefer those
    with a higher reward. It is meant for a model that is already trained: see `start`."""

    reward: Literal["bleu", "chrf"] = "bleu"
    """The metric that scores each sample against its pair's target. BLEU is smoothed."""
    samples: Annotated[int, Field(ge=2, le=128)] = 5
    """Number of translations that are sampled for each source."""
    cross_entropy: NonNegative = 0.0
    """The weight of the usual cross-entropy loss, which is added."""

    def streams(self) -> list[str]:
        return ["reinforce"]


class Phase(Section):
    """A part of the training with its own weights for the streams. Each phase but the last needs
    one of `steps`, `epochs` and `share`."""

    steps: Count | None = None
    """The phase's length in updates."""
    epochs: Positive | None = None
    """The phase's length in passes over the parallel data."""
    share: Share | None = None
    """The phase's length as a share of the training's limit."""
    weights: dict[str, NonNegative] = Field(default_factory=dict)
    """The weights of streams, by name: `parallel`, `swapped`, `online_backtranslation`,
    `denoising`, `reinforce`, or one such as `denoising.monolingual.target`. Other streams keep
    their own weights."""

    @property
    def lengths(self) -> list[float]:
        return [length for length in (self.steps, self.epochs, self.share) if length]

    def weight(self, stream: str, own: float) -> float:
        """The weight under the longest name that covers the stream, or else its `own`."""
        given = max((group for group in self.weights if is_in(stream, group)), key=len, default="")
        return self.weights.get(given, own)


class Methods(Section):
    """Training methods. Each is off until it is given, and `true` turns it on with its defaults.
    See [Methods](methods.md)."""

    rdrop: Switched[RDrop] = None
    scheduled_sampling: Switched[ScheduledSampling] = None
    word_noise: Switched[WordNoise] = None
    bidirectional: Switched[Bidirectional] = None
    moving_average: Switched[MovingAverage] = None
    curriculum: Switched[Curriculum] = None
    online_backtranslation: Switched[OnlineBacktranslation] = None
    denoising: Switched[Denoising] = None
    distillation: Switched[Distillation] = None
    reinforce: Switched[Reinforce] = None
    phases: list[Phase] | None = None
    plugins: dict[Function, dict[str, Any] | None] | None = None
    """Methods of your own, as `module:function`, each with its options."""

    def active(self) -> dict[str, Method]:
        """The built-in methods that are switched on, by name."""
        return {name: method for name, method in self if isinstance(method, Method)}

    @property
    def has_directions(self) -> bool:
        """Whether the model writes both languages."""
        return any(method.writes_both_languages for method in self.active().values())

    @property
    def follow_limit(self) -> bool:
        """Whether a method or a phase starts or stops at a share of the training's limit."""
        by_method = any(method.follows_limit() for method in self.active().values())
        return by_method or any(phase.share for phase in self.phases or ())

    def streams(self) -> list[str]:
        """The names of the training's streams, if the monolingual corpora have both sides."""
        return ["parallel", *(name for m in self.active().values() for name in m.streams())]

    def teaching(self, level: str) -> Distillation | None:
        """`distillation`, if it is of this level."""
        return self.distillation if self.distillation and self.distillation.level == level else None

    def monolingual(self) -> dict[str, list[str]]:
        """The corpora that each method names."""
        return {
            name: method.monolingual
            for name, method in self
            if getattr(method, "monolingual", None)
        }

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.bidirectional and self.online_backtranslation:
            raise ValueError(
                "`online_backtranslation` always trains both directions. Remove `bidirectional`"
            )
        on_cross_entropy = any(method.needs_cross_entropy() for method in self.active().values())
        if self.reinforce and not self.reinforce.cross_entropy and on_cross_entropy:
            raise ValueError(
                "regularisers and teachers act on cross-entropy. Set `reinforce.cross_entropy`"
            )
        return self

    @model_validator(mode="after")
    def _phases_fit(self) -> Self:
        phases, streams = self.phases or [], self.streams()
        if sum(phase.share or 0 for phase in phases) >= 1:
            raise ValueError(
                "the phases' shares leave none for the last. Make their sum less than 1"
            )
        for number, phase in enumerate(phases, 1):
            if len(phase.lengths) != (1 if number < len(phases) else 0):
                raise ValueError(
                    "each phase but the last needs one of `steps`, `epochs` and `share`; the "
                    "last, none"
                )
            if self.plugins:  # whose streams are not known until training starts
                continue
            for group in phase.weights:
                if not any(is_in(name, group) for name in streams):
                    raise ValueError(
                        f"phase {number} weighs {group!r}, but the streams are: "
                        f"{', '.join(streams)}"
                    )
            if not any(phase.weight(name, 1.0) for name in streams):
                raise ValueError(f"no stream has a weight in phase {number}. Give one some")
        return self


def is_in(stream: str, group: str) -> bool:
    """Whether `group` is the stream's name or a dotted prefix of it, as `denoising` may be."""
    return f"{stream}.".startswith(f"{group}.")
