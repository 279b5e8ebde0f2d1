"""Systems that are built from other models."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from nmt.settings.section import Auto, Count, OneOrMore, Positive, Probability, Section

ModelName = Annotated[str, StringConstraints(min_length=1)]
"""A system, one with a seed as in `baseline.seed2`, a model's folder, or `hf:owner/name`."""


class Building(Section):
    """A section that is off until its first setting is given, which may stand for all of it."""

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


class Start(Building):
    """Fine-tuning. The architecture, vocabulary and text handling are the starting model's, which
    is scored too, as the checkpoint `start`. `start: general` is short for `model: general`."""

    switch = "model"

    model: ModelName | None = None
    """A system; one with a seed, as in `general.seed2`; a model folder; or a
    [public model](how-to/fine-tune.md), as in `hf:owner/name`."""
    checkpoint: str = "selected"
    """Which of a system's: any that `scores.tsv` names, such as `last` or `moving_average`."""
    optimizer: bool = False
    """Take over the optimiser's state too. It belongs to the checkpoint `last`."""
    data_position: bool = False
    """Continue in the data where that system stopped. Both need the same data and seed and, unless
    it stopped at the end of an epoch, the same batch limits and order."""
    frozen: OneOrMore[Literal["embeddings", "encoder", "decoder"]] = Field(default_factory=list)
    """Parts that do not change. The output projection is one of the embeddings."""
    old_data: Positive | None = None
    """Pairs of that system's own data to mix in for each new pair, drawn afresh in each epoch."""

    @model_validator(mode="after")
    def _something_trains(self) -> Self:
        if len(set(self.frozen)) == 3:
            raise ValueError("freezes everything. To score a model as it is, use `pretrained`")
        if (self.optimizer or self.data_position) and self.checkpoint not in ("selected", "last"):
            raise ValueError("`optimizer` and `data_position` belong to the checkpoint `last`")
        return self

    @property
    def which(self) -> str:
        return "last" if self.optimizer or self.data_position else self.checkpoint


class Lora(Section):
    """Low-rank adaptation (Hu et al. 2022) of the Hugging Face model that `start` names. Its
    weights stay as they are, and a small pair of matrices trains beside each linear layer. They are
    merged into the published model. `lora: true` takes the defaults."""

    rank: Count = 16
    """The inner size of each pair of matrices."""
    alpha: Auto[Positive] = None
    """Their product is multiplied by `alpha` ÷ `rank`. `auto` is twice the rank."""
    dropout: Probability = 0.0
    """Dropout on the adapters' inputs."""
    layers: Auto[OneOrMore[str]] = None
    """Names of the linear layers to adapt, such as `q_proj`. `auto` is all but the output layer."""


class Ensembling(Building):
    """A system that trains nothing, and translates with the mean of its members' probabilities.
    They may be of any architectures, and must share a target vocabulary."""

    switch = "members"

    members: OneOrMore[ModelName] = Field(default_factory=list)
    """Systems; systems with a seed, as in `baseline.seed2`; or model folders."""
    weights: OneOrMore[Positive] | None = None
    """One for each member. Without them, all count the same."""

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.members):
            raise ValueError(f"has {len(self.members)} members and {len(self.weights)} weights")
        return self


class Combination(Building):
    """Trained models become the members of one, which trains on with a fresh optimiser. They may
    be of any architectures, and must share both vocabularies."""

    switch = "members"

    members: OneOrMore[ModelName] = Field(default_factory=list)
    """Systems; systems with a seed; or model folders."""
    method: Literal["mean", "gated", "bottleneck"] = "mean"
    """The mean of the members' logits; a mean whose shares are predicted at each position; or their
    decoder states through a linear layer into one projection."""
    width: Auto[Count] = None
    """Of the bottleneck. `auto` is the widest member's."""
    frozen: OneOrMore[ModelName] = Field(default_factory=list)
    """Members that do not change."""

    def unused(self) -> dict[str, str]:
        narrow = {} if self.method == "bottleneck" else {"width": f"with `method: {self.method}`"}
        return super().unused() or narrow

    @model_validator(mode="after")
    def _something_trains(self) -> Self:
        if len(self.members) == 1:
            raise ValueError("needs two members or more. To train one on, use `start`")
        if strangers := set(self.frozen) - set(self.members):
            raise ValueError(f"`frozen` names {min(strangers)!r}, which is no member")
        if self and self.method == "mean" and set(self.frozen) == set(self.members):
            raise ValueError("freezes every member, and a mean has nothing of its own to train")
        return self
