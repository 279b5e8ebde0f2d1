"""The settings of the optional training methods, such as R-Drop and distillation.

A method is registered by its field in `Methods`, and implemented by the module of the same name in
`nmt.training.methods`. The two are separate so that a configuration can be read without torch.
"""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from nmt.settings.backtranslation import Noise
from nmt.settings.building import ModelName
from nmt.settings.decoding import Beam, Decoding
from nmt.settings.phases import Phase, check_phases
from nmt.settings.section import (
    Auto,
    Count,
    Name,
    NonNegative,
    OneOrMore,
    Positive,
    Probability,
    Section,
    Shards,
    Share,
    Switched,
)

Function = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*:\w+$")]


class Method(Section):
    """The base class of a method's settings. It also describes the method to the checks and the
    planner, which cannot import torch.

    A plain value in place of the section sets its first field: `rdrop: 2` is `rdrop: {alpha: 2}`.
    """

    writes_both_languages: ClassVar[bool] = False
    """Whether the model also learns to write the source language, so that sources need a tag."""

    def streams(self) -> list[str]:
        """The names of the streams that the method may add.

        A stream is a source of mini-batches. `methods.phases` sets loss weights by these names.
        """
        return []

    def follows_limit(self) -> bool:
        """Whether the method starts or stops at a fraction of the training's length."""
        return False

    def needs_cross_entropy(self) -> bool:
        """Whether the method only modifies the cross-entropy loss, and has no effect without it."""
        return False

    @model_validator(mode="before")
    @classmethod
    def _first_alone(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Method) else {next(iter(cls.model_fields)): given}


class RDrop(Method):
    """R-Drop: each batch passes through the model twice with different dropout, and a loss on the
    difference between the two predictions is added."""

    alpha: Positive = 2.0
    """Weight of the added loss, which is the symmetric KL divergence: the mean of its two
    directions. It is added to the mean of the two passes' cross-entropies."""

    def needs_cross_entropy(self) -> bool:
        return True


class ScheduledSampling(Method):
    """Scheduled sampling: some of the decoder's input tokens are replaced by the model's own
    predictions, which come from a first pass over the batch."""

    probability: Share = 0.1
    """Probability that a decoder input token is replaced by the model's own prediction."""

    def needs_cross_entropy(self) -> bool:
        return True


class WordNoise(Method):
    """A regulariser that multiplies the decoder's input embeddings by Gaussian noise."""

    sigma: Positive = 0.3
    """The standard deviation of the noise, whose mean is 1."""

    def needs_cross_entropy(self) -> bool:
        return True


class SampledSoftmax(Method):
    """Sampled softmax: each training batch scores only its own target tokens and a random sample of
    the rest of the vocabulary. This speeds up a small model on a CPU, whose output layer is most of
    its work. Validation and translation still use the whole vocabulary."""

    samples: Annotated[int, Field(ge=8)] = 1024
    """Average number of tokens that are drawn for each micro-batch, besides its targets."""

    def needs_cross_entropy(self) -> bool:
        return True


class Bidirectional(Method):
    """Bidirectional training: in the first part of training, the model also learns to translate
    from target to source. In `methods.phases`, the reversed pairs are the stream `swapped`."""

    writes_both_languages = True

    share: Share = 0.5
    """Fraction of the training, from its start, in which both directions are trained."""

    def streams(self) -> list[str]:
        return ["swapped"]

    def follows_limit(self) -> bool:
        return True


class MovingAverage(Method):
    """Keeps an exponential moving average of the weights. It becomes the checkpoint
    `moving_average`, which competes with the others on the dev set."""

    decay: Share = 0.999
    """Decay of the average in each step. A lower value is used early in training, so that the
    average covers about the last tenth of the steps so far."""


class Curriculum(Method):
    """Curriculum learning: training starts with easy pairs."""

    by: Literal["length", "complexity"] = "length"
    """What makes a pair easy. `length` takes the shortest pairs first. `complexity` ranks a pair as
    easier if it has fewer tokens and more frequent ones. Training then makes a shuffled pass over
    the 200 easiest pairs, then over the 400 easiest, and so on."""
    epochs: Count = 1
    """With `by: length`, the number of epochs that are sorted by length."""

    def unused(self) -> dict[str, str]:
        return {"epochs": "with `by: complexity`"} if self.by == "complexity" else {}


class OnlineBacktranslation(Method):
    """Online back-translation: one model learns both directions, and back-translates each batch of
    monolingual text with its current weights. The model is also published for the opposite
    direction, as `<system>.reverse`."""

    references = frozenset({"monolingual"})
    writes_both_languages = True

    monolingual: OneOrMore[Name] = Field(min_length=1)
    """Names of the corpora in `data.monolingual` to back-translate. Their source-language text and
    their target-language text each form a stream, which is a separate source of mini-batches."""
    ratio: Positive | None = None
    """Number of monolingual lines of each language to use for each real pair, as a reproducible
    random sample. By default, all lines are used."""
    weight: Positive = 1.0
    """Weight of the loss on the back-translated pairs, in each of the two directions."""
    after: Auto[Probability] = None
    """Fraction of the training after which back-translation starts. `auto` is 0.15."""
    tag: bool = True
    """Start each synthetic source with a reserved symbol, so that the model can tell it from real
    text."""

    def streams(self) -> list[str]:
        return ["swapped", "online_backtranslation.source", "online_backtranslation.target"]

    def follows_limit(self) -> bool:
        return self.after != 0


class Denoising(Method):
    """Denoising autoencoding: the model also learns to reconstruct sentences from noisy copies."""

    references = frozenset({"monolingual"})
    writes_both_languages = True

    monolingual: OneOrMore[Name] = Field(default_factory=list)
    """Names of the corpora in `data.monolingual` to denoise. Their text in each language of `sides`
    forms a stream, which is a separate source of mini-batches."""
    parallel: Auto[bool] = None
    """Also denoise the text of the parallel corpora, in separate streams. `auto` is on if
    `monolingual` is empty."""
    sides: OneOrMore[Literal["source", "target"]] = Field(
        default=["source", "target"], min_length=1
    )
    """Which languages are denoised: the data's source language, its target language, or both."""
    ratio: Positive | None = None
    """Number of monolingual lines of each language to use for each real pair, as a reproducible
    random sample. By default, all lines are used."""
    weight: Positive = 0.5
    """Weight of the denoising loss, for each of its streams."""
    noise: Noise = Noise(drop=0.2, blank=0.2)

    @model_validator(mode="before")
    @classmethod
    def _keep_own_noise(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("noise"), dict):
            return given | {"noise": dict(cls.model_fields["noise"].default) | given["noise"]}
        return given

    def unused(self) -> dict[str, str]:
        if self.parallel is False and not self.monolingual:
            return {"parallel": "without `monolingual`, except to leave no text to denoise"}
        return {} if self.monolingual else {"ratio": "without `monolingual`"}

    def streams(self) -> list[str]:
        kinds = {"parallel": self.uses_parallel, "monolingual": self.monolingual}
        return [f"denoising.{kind}.{side}" for kind in kinds if kinds[kind] for side in self.sides]

    @property
    def uses_parallel(self) -> bool:
        return not self.monolingual if self.parallel is None else self.parallel


class Distillation(Method):
    """Knowledge distillation: the model learns from the predictions of teacher models."""

    operational = frozenset({"shards"})
    references = frozenset({"teachers", "monolingual"})

    teachers: OneOrMore[ModelName] = Field(min_length=1)
    """The teachers: systems, ensembles or model folders. Their probabilities are averaged."""
    level: Literal["word", "sequence"] = "word"
    """`word` trains on the teachers' output distribution at each position, and needs the same
    vocabulary as theirs. `sequence` trains on the teachers' translations of the source
    sentences."""
    weight: Annotated[float, Field(gt=0, le=1)] = 0.5
    """At the word level, the teachers' share of the loss. The real targets have the rest."""
    top_k: Count = 8
    """At the word level, the teachers' distribution is cut down to this many likeliest tokens."""
    search: Literal["beam", "mbr"] = "beam"
    """At the sequence level, the search with which the teachers translate."""
    beam: Beam = 5
    """At the sequence level, the teachers' beam size."""
    monolingual: OneOrMore[Name] = Field(default_factory=list)
    """At the sequence level, names of corpora in `data.monolingual` whose source-language text the
    teachers also translate."""
    keep_real: bool = True
    """At the sequence level, also train on the real targets."""
    shards: Auto[Shards] = None
    """At the sequence level, the number of jobs over which the teachers' translation is split.
    `auto` is 4, or `backtranslation.shards` if that is set for back-translation."""

    def unused(self) -> dict[str, str]:
        of_words, of_sequences = (
            ("weight", "top_k"),
            ("search", "beam", "monolingual", "keep_real", "shards"),
        )
        other = of_sequences if self.level == "word" else of_words
        mbr = {"beam": "with `search: mbr`"} if self.search == "mbr" else {}
        needed = "sequence" if self.level == "word" else "word"
        cause = f"with `level: {self.level}`, and needs `level: {needed}`"
        return mbr | dict.fromkeys(other, cause)

    def needs_cross_entropy(self) -> bool:
        return self.level == "word"

    @property
    def decoding(self) -> Decoding:
        return Decoding(method=self.search, beam=self.beam)


class Reinforce(Method):
    """REINFORCE: the model samples several translations of each source, and learns to prefer those
    with a higher reward. Use it with `start`, on a model that is already trained."""

    reward: Literal["bleu", "chrf"] = "bleu"
    """The metric that scores each sample against the reference. BLEU is smoothed."""
    samples: Annotated[int, Field(ge=2, le=128)] = 5
    """Number of translations that are sampled for each source."""
    cross_entropy: NonNegative = 0.0
    """Weight of the usual cross-entropy loss, which is added to the REINFORCE loss."""

    def streams(self) -> list[str]:
        return ["reinforce"]


class Methods(Section):
    """Optional training methods. Each is off by default, and `true` turns it on with its defaults,
    as in `methods: {rdrop: true}`. See [Methods](methods.md)."""

    rdrop: Switched[RDrop] = None
    scheduled_sampling: Switched[ScheduledSampling] = None
    word_noise: Switched[WordNoise] = None
    sampled_softmax: Switched[SampledSoftmax] = None
    bidirectional: Switched[Bidirectional] = None
    moving_average: Switched[MovingAverage] = None
    curriculum: Switched[Curriculum] = None
    online_backtranslation: Switched[OnlineBacktranslation] = None
    denoising: Switched[Denoising] = None
    distillation: Switched[Distillation] = None
    reinforce: Switched[Reinforce] = None
    phases: list[Phase] | None = None
    plugins: dict[Function, dict[str, Any] | None] | None = None
    """Your own methods. Each key is a `module:function`, and its value holds the options that the
    function receives."""

    def active(self) -> dict[str, Method]:
        """The built-in methods that are switched on, by name."""
        return {name: method for name, method in self if isinstance(method, Method)}

    @property
    def writes_both_languages(self) -> bool:
        """Whether a method trains the model to generate the source language too."""
        return any(method.writes_both_languages for method in self.active().values())

    @property
    def follow_limit(self) -> bool:
        """Whether a method or a phase starts or stops at a fraction of the training's length."""
        by_method = any(method.follows_limit() for method in self.active().values())
        return by_method or any(phase.share for phase in self.phases or ())

    def streams(self) -> list[str]:
        """The names of all streams that the training may have, depending on its corpora."""
        return ["parallel", *(name for m in self.active().values() for name in m.streams())]

    def distillation_at(self, level: str) -> Distillation | None:
        """The distillation settings if their `level` is the given one, and otherwise None."""
        return self.distillation if self.distillation and self.distillation.level == level else None

    def monolingual(self) -> dict[str, list[str]]:
        """The names of the monolingual corpora that each method uses, by method."""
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
        if self.sampled_softmax and self.distillation_at("word"):
            raise ValueError(
                "word-level distillation compares predictions over the whole vocabulary, which "
                "`sampled_softmax` does not compute. Set `level: sequence`, or remove one of them"
            )
        on_cross_entropy = any(method.needs_cross_entropy() for method in self.active().values())
        if self.reinforce and not self.reinforce.cross_entropy and on_cross_entropy:
            raise ValueError(
                "another method here modifies the cross-entropy loss, which `reinforce` turns "
                "off. Set `reinforce.cross_entropy` above 0, or remove that method"
            )
        return self

    @model_validator(mode="after")
    def _phases_fit(self) -> Self:
        check_phases(self.phases or [], self.streams(), bool(self.plugins))
        return self
