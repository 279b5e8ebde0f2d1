"""Limits, batches and optimisation."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from nmt.settings.section import Auto, Count, NonNegative, Positive, Probability, Section, Switched

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "float32", "bfloat16", "float16"]
Steps = Annotated[int, Field(ge=0)]
Factor = Annotated[float, Field(gt=0, lt=1)]
LIMITS = ("epochs", "steps", "minutes", "patience")
_DECAYING = ("linear", "cosine", "step")


class Plateau(Section):
    """The rate shrinks when the dev loss stops falling, on top of any schedule."""

    factor: Factor = 0.5
    """Multiplies the rate each time."""
    margin: NonNegative = 0.0
    """By which the loss must beat its best."""
    patience: Steps = 0
    """Measurements that may fail to do so before the rate shrinks."""


class Training(Section):
    """Training ends at the first limit that it reaches: epochs, steps, minutes or patience."""

    operational = frozenset(
        {"device", "precision", "compile", "overlap_exchange", "micro_batch_tokens", "log_every"}
        | {"activation_checkpointing", "fsdp"}
    )

    epochs: Auto[Positive] = None
    """Passes over the data. If no limit is set, `auto` is 10 to 60 by the corpus size, and a third
    of that from trained weights. For a Hugging Face model, it is 1 to 3."""
    steps: Count | None = None
    """Updates."""
    minutes: Positive | None = None
    """Time spent on training and validation, summed over restarts."""
    patience: Count | None = None
    """Validations in a row without a new best, in the last phase."""
    batch_tokens: Auto[Count] = None
    """Target tokens in an update, without padding, over all workers and for each stream. `auto` is
    512 to 32,768, or no cap beside `batch_sentences`."""
    batch_sentences: Count | None = None
    """Pairs in an update."""
    micro_batch_tokens: Auto[Count] = None
    """Padded tokens in one pass of one worker; a larger update accumulates gradients. It halves
    when memory runs out, and stays so when the run resumes on the same kind of device."""
    shuffle: bool = True
    """Without it, each epoch has the order of the files."""
    max_length: Count = 256
    """A pair with more subwords on either side is left out and counted."""
    label_smoothing: Probability = 0.1
    """Probability spread evenly over the vocabulary. For a Hugging Face model, the default is 0."""
    optimizer: Literal["muon", "adamw", "adam", "sgd", "adagrad", "adadelta", "rmsprop"] = "muon"
    """`muon` trains the layers' matrices, and leaves the rest to Adam. For a Hugging Face model,
    the default is `adamw`."""
    momentum: Probability = 0.9
    """Of `sgd`."""
    learning_rate: Auto[Positive] = None
    """The peak rate. `auto` follows the optimiser and the model's width."""
    embedding_rate: Auto[Positive] = None
    """With `muon`, the learning rate of the embeddings, gains and biases, as a multiple of
    `learning_rate`. `auto` is 3 for a new model with `query_key_norm`, and otherwise 0.6."""
    weight_decay: Auto[NonNegative] = None
    """Of the layers' matrices. `auto` is 0.05 for `muon` and `adamw`, which decouple it, else 0."""
    clip_norm: NonNegative = 1.0
    """Largest gradient norm; 0 turns clipping off."""
    clip_value: Positive | None = None
    """Largest size of each of the gradient's elements, after that."""
    schedule: Auto[Literal["linear", "cosine", "step", "inverse_sqrt", "constant"]] = None
    """The rate after warm-up. `auto` is `linear`, or `inverse_sqrt` when patience is the only
    limit."""
    warmup_steps: Auto[Steps] = None
    """Updates over which the rate rises from zero."""
    decay_start: Auto[Steps] = None
    """The update after which `linear`, `cosine` or `step` starts to fall. `auto` is 40% of the way,
    or the end of the warm-up for `cosine` and with `decay_steps`."""
    decay_steps: Auto[Count] = None
    """Updates that `linear` or `cosine` takes to fall, or between the drops of `step`. `auto` is
    the rest of the limit, or a fifth of that."""
    decay_factor: Factor = 0.5
    """Multiplies the rate at each drop of `step`."""
    min_learning_rate: NonNegative = 0.0
    """The floor of every schedule, after warm-up."""
    plateau: Switched[Plateau] = None
    device: Device = "auto"
    """Where models train and translate. `auto` takes a GPU if there is one, and stops with an error
    if torch cannot use the GPUs that Slurm gave. An export uses a GPU only with `cuda`."""
    precision: Precision = "auto"
    """The type of the matrix products in training, validation, translation and scoring. Weights,
    scores and losses stay in float32, and `float32` never rounds to TF32. `auto` is `bfloat16` on
    GPUs that have it, and `float16` with loss scaling on older ones. On a CPU, `auto` is `float32`,
    except for training updates given AVX-512 BF16 and a width of 128 or more."""
    compile: Auto[bool] = None
    """Use `torch.compile`. `auto` does so on Ampere and later GPUs, given a C compiler and
    Python's headers, if the model's parameters times `batch_tokens` reach 10¹¹. Where compiling
    then fails, it warns and goes on. For a Hugging Face model, only the loss is compiled, and
    `auto` is `false`."""
    overlap_exchange: Auto[bool] = None
    """Let workers exchange gradients while the last backward pass is still running, in bfloat16 if
    that is the precision. `auto` does so on GPUs. With `false`, they exchange them once after the
    pass, in float32."""
    activation_checkpointing: Auto[bool] = None
    """Compute a Hugging Face model's activations again in the backward pass, and so keep few of
    them. That takes about a third more time. `auto` does so from a billion parameters on."""
    fsdp: Auto[bool] = None
    """Share a Hugging Face model's weights, gradients and optimiser state out among the workers,
    with torch's FSDP. `auto` does so on several GPUs if those would fill 60% of one."""
    log_every: Count = 20
    """Updates between points on the training curves."""

    @property
    def arithmetic(self) -> dict[str, Any]:
        """The operational settings that can change how a training's numbers are rounded."""
        return {name: getattr(self, name) for name in sorted(self.operational - {"log_every"})}

    @property
    def has_length(self) -> bool:
        """Whether the end of training is known at its start."""
        return bool(self.epochs or self.steps or self.minutes or not self.patience)

    @property
    def schedule_name(self) -> str:
        return self.schedule or (
            "linear" if self.has_length or self.decay_steps else "inverse_sqrt"
        )

    @property
    def anneals(self) -> bool:
        """Whether every update depends on the limit."""
        return self.schedule_name in _DECAYING and not self.decay_steps

    def unused(self) -> dict[str, str]:
        schedule = f"with `schedule: {self.schedule_name}`"
        owners = {"momentum": "sgd", "embedding_rate": "muon"}
        optimizer = f"with `optimizer: {self.optimizer}`"
        causes = {name: optimizer for name, owner in owners.items() if owner != self.optimizer}
        causes |= {} if self.schedule == "step" else {"decay_factor": schedule}
        decays = self.schedule_name in _DECAYING
        return causes | ({} if decays else dict.fromkeys(("decay_start", "decay_steps"), schedule))

    @model_validator(mode="after")
    def _annealing_needs_an_end(self) -> Self:
        if self.anneals and not self.has_length:
            raise ValueError(
                f"the {self.schedule} schedule must know the run's length, which patience does not "
                "give. Set `epochs`, `steps`, `minutes` or `decay_steps`, or use `schedule: "
                "inverse_sqrt`"
            )
        return self
