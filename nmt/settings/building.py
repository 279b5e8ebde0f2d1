"""Settings for systems that are built from other models: fine-tuning, ensembles, combinations."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from nmt.settings.section import Auto, Count, OneOrMore, Positive, Probability, Section

ModelName = Annotated[str, StringConstraints(min_length=1)]
"""How a setting names a model: a system, a system and its seed as in `baseline.seed2`, a model
folder, or `hf:owner/name`."""


class OptionalSection(Section):
    """A section that is off unless its main setting is given. `switch` is that setting's name.

    The main setting's value may be written in place of the section: `start: a` is short
    for `start: {model: a}`.
    """

    switch: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _switch_alone(cls, given: Any) -> Any:
        return {cls.switch: given} if isinstance(given, str | list) else given

    def __bool__(self) -> bool:
        return bool(getattr(self, self.switch))

    def unused(self) -> dict[str, str]:
        others = (name for name in type(self).model_fields if name != self.switch)
        return {} if self else dict.fromkeys(others, f"without `{self.switch}`")


class Start(OptionalSection):
    """Fine-tunes an existing model, called the starting model. The system inherits that model's
    architecture, vocabulary and text handling. The starting model is scored too, under the
    checkpoint name `start`. `start: general` is short for `start: {model: general}`."""

    switch = "model"

    model: ModelName | None = None
    """The starting model: a system, a system and its seed as in `general.seed2`, a model folder, or
    a [public model](how-to/fine-tune.md) as in `hf:owner/name`."""
    checkpoint: str = "selected"
    """Which checkpoint of the starting system to use, by its name in `scores.tsv`, such as `last`
    or `moving_average`. `selected` is the one that scored best on the dev set."""
    optimizer: bool = False
    """Also load the starting system's optimiser state. Training then starts from the checkpoint
    `last`, which is the only one that has this state."""
    data_position: bool = False
    """Continue from the position in the training data where the starting system stopped. Both
    systems need the same data and seed. If it stopped in the middle of an epoch, they also need the
    same batch limits and data order."""
    frozen: OneOrMore[Literal["embeddings", "encoder", "decoder"]] = Field(default_factory=list)
    """Parts of the model that are not trained. `embeddings` includes the output projection."""
    old_data: Positive | None = None
    """Number of pairs from the starting system's training data to mix in for each new pair, which
    limits forgetting. They are sampled anew in each epoch."""

    @model_validator(mode="after")
    def _something_trains(self) -> Self:
        if len(set(self.frozen)) == 3:
            raise ValueError(
                "`frozen` lists every part, so nothing would be trained. To score a model as it "
                "is, use `pretrained`"
            )
        if (self.optimizer or self.data_position) and self.checkpoint not in ("selected", "last"):
            raise ValueError(
                "`optimizer` and `data_position` work only with the checkpoint `last`. Remove "
                "them, or remove `checkpoint`"
            )
        return self

    @property
    def which(self) -> str:
        return "last" if self.optimizer or self.data_position else self.checkpoint


class Lora(Section):
    """Low-rank adaptation (LoRA, Hu et al. 2022) of the Hugging Face model named by `start`. The
    model's weights are frozen, and two small matrices are trained beside each linear layer. These
    adapters are merged into the published model. `lora: true` turns this on with the defaults."""

    rank: Count = 16
    """Rank of the adapters, which is the inner dimension of their two matrices."""
    alpha: Auto[Positive] = None
    """Scales the adapters' output by `alpha` ÷ `rank`. `auto` is twice the rank."""
    dropout: Probability = 0.0
    """Dropout on the adapters' inputs."""
    layers: Auto[OneOrMore[str]] = None
    """Names of the linear layers to adapt, such as `q_proj`. `auto` is all but the output layer."""


class Ensembling(OptionalSection):
    """An ensemble translates with the mean of its members' probabilities, and trains nothing
    itself. The members may have different architectures, but must share a target vocabulary.
    `ensemble: [a, b]` is short for `ensemble: {members: [a, b]}`."""

    switch = "members"

    members: OneOrMore[ModelName] = Field(default_factory=list)
    """The models to ensemble. Each is a system, a system and its seed as in `baseline.seed2`, or a
    model folder."""
    weights: OneOrMore[Positive] | None = None
    """A weight for each member, in the same order. By default, all have the same weight."""

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.members):
            raise ValueError(
                f"has {len(self.members)} members and {len(self.weights)} weights. Give one "
                "weight for each member"
            )
        return self


class Combination(OptionalSection):
    """Joins several trained models into one network, and trains that network further with a new
    optimiser. The members may have different architectures, but must share their source and target
    vocabularies."""

    switch = "members"

    members: OneOrMore[ModelName] = Field(default_factory=list)
    """The models to combine. Each is a system, a system and its seed, or a model folder."""
    method: Literal["mean", "gated", "bottleneck"] = "mean"
    """How the members' outputs are combined. `mean` averages their logits. `gated` takes a weighted
    average, with weights predicted at each position. `bottleneck` passes their decoder states
    through a linear layer into a single output projection."""
    width: Auto[Count] = None
    """Size of the linear layer of `method: bottleneck`. `auto` is the widest member's width."""
    frozen: OneOrMore[ModelName] = Field(default_factory=list)
    """Members whose weights are not trained."""

    def unused(self) -> dict[str, str]:
        narrow = {} if self.method == "bottleneck" else {"width": f"with `method: {self.method}`"}
        return super().unused() or narrow

    @model_validator(mode="after")
    def _something_trains(self) -> Self:
        if len(self.members) == 1:
            raise ValueError(
                "needs at least two members. To continue training a single model, use `start`"
            )
        if unknown := set(self.frozen) - set(self.members):
            raise ValueError(f"`frozen` names {min(unknown)!r}, which is not one of the `members`")
        if self and self.method == "mean" and set(self.frozen) == set(self.members):
            raise ValueError(
                "every member is frozen and `method: mean` has no weights of its own, so nothing "
                "would be trained. Unfreeze a member, or choose another method"
            )
        return self
