"""Optimisation, validation, and the checkpoints that are kept."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nmt.settings.decoding import Metric
from nmt.settings.section import Auto, Count, NonNegative, Positive, Probability, Section

Device = Literal["auto", "cpu", "cuda"]
LIMITS = ("epochs", "steps", "minutes", "patience")


class Training(Section):
    """Training ends at the first limit that it reaches: epochs, steps, minutes or patience."""

    operational = frozenset({"device", "precision", "compile", "micro_batch_tokens", "log_every"})

    epochs: Auto[Positive] = None
    """Passes over the data. If no limit is set, `auto` is 10 to 60, by the corpus size."""
    steps: Count | None = None
    """Updates."""
    minutes: Positive | None = None
    """Time spent on training and validation, summed over restarts."""
    patience: Count | None = None
    """Validations in a row without a new best."""
    batch_tokens: Auto[Count] = None
    """Target tokens in an update, without padding, over all workers. `auto` is 512 to 32,768."""
    micro_batch_tokens: Auto[Count] = None
    """Padded tokens in one pass of one worker; a larger update accumulates gradients. It halves
    when memory runs out."""
    max_length: Count = 256
    """A pair with more subwords on either side is left out and counted."""
    label_smoothing: Probability = 0.1
    """Probability spread evenly over the vocabulary."""
    optimizer: Literal["muon", "adamw"] = "muon"
    """`muon` trains the layers' matrices, and leaves the rest to Adam at 0.6 of its rate."""
    learning_rate: Auto[Positive] = None
    """The peak rate. `auto` follows the optimiser and the model's width."""
    weight_decay: NonNegative = 0.05
    """Decoupled decay of the layers' matrices."""
    clip_norm: NonNegative = 1.0
    """Largest gradient norm; 0 turns clipping off."""
    schedule: Auto[Literal["linear", "inverse_sqrt", "constant"]] = None
    """The rate after warm-up. `linear` holds it, then takes it to zero over the last 60% of the
    limit. `auto` is `linear`, or `inverse_sqrt` when patience is the only limit."""
    warmup_steps: Auto[Annotated[int, Field(ge=0)]] = None
    """Updates over which the rate rises from zero."""
    device: Device = "auto"
    """Where models train and translate. `auto` takes a GPU if there is one."""
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """Of the matrix products in an update; weights stay in float32. `auto` is `bfloat16` on GPUs
    that have it, `float16` with loss scaling on older ones, and `float32` on a CPU."""
    compile: Auto[bool] = None
    """Use `torch.compile`. `auto` does so on Ampere and later GPUs, if there is a C compiler."""
    log_every: Count = 20
    """Updates between points on the training curves."""

    @property
    def has_length(self) -> bool:
        """Whether the end of training is known at its start."""
        return bool(self.epochs or self.steps or self.minutes or not self.patience)

    @property
    def anneals(self) -> bool:
        """Whether every update depends on the limit."""
        return self.schedule == "linear" or (self.schedule is None and self.has_length)

    @model_validator(mode="after")
    def _annealing_needs_an_end(self) -> Self:
        if self.anneals and not self.has_length:
            raise ValueError(
                "the linear schedule must know the run's length, which patience does not give. "
                "Set `epochs`, `steps` or `minutes`, or use `schedule: inverse_sqrt`"
            )
        return self


class Validation(Section):
    """Loss and greedy translation on dev, during training."""

    every: Auto[Count] = None
    """Updates between validations. `auto` is about an epoch, from 50 to 2,000 updates."""
    metric: Literal[Metric, "loss"] = "bleu"
    """Ranks the checkpoints, drives patience, and selects the model."""
    batch_tokens: Count = 4096
    """Tokens in a batch."""
    samples: Annotated[int, Field(ge=0, le=50)] = 3
    """Dev sentences whose translation and attention MLflow gets as pictures."""

    operational = frozenset({"batch_tokens", "samples"})


class Checkpoints(Section):
    """Each validation offers its weights for keeping. The state for resuming is saved apart."""

    operational = frozenset({"save_every", "save_minutes"})

    keep_last: Count = 5
    """Latest weights to keep."""
    keep_best: Count = 5
    """Best weights to keep."""
    save_every: Count = 1000
    """Updates between saves of the state."""
    save_minutes: Positive = 5
    """Longest time between saves of the state."""


class Averaging(Section):
    """The last and the best checkpoint, and these two averages, compete on dev."""

    last: Count = 3
    """Latest checkpoints to average, up to `checkpoints.keep_last`."""
    best: Count = 3
    """Best checkpoints to average, up to `checkpoints.keep_best`."""
