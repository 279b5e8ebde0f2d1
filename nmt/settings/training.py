"""Settings for training: its length, the batch size, the optimiser, and the hardware."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from nmt.settings.section import (
    Auto,
    Count,
    NonNegative,
    Positive,
    Probability,
    Section,
    Share,
    Switched,
)

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "float32", "bfloat16", "float16"]
Steps = Annotated[int, Field(ge=0)]
LIMITS = ("epochs", "steps", "minutes", "patience")
_DECAYING = ("linear", "cosine", "step")


class Plateau(Section):
    """Reduce on plateau: lowers the learning rate when the dev loss stops falling. It works on top
    of any schedule. `plateau: true` turns this on with the defaults."""

    factor: Share = 0.5
    """Factor by which the learning rate is multiplied at each reduction."""
    margin: NonNegative = 0.0
    """Amount by which the dev loss must fall below its best value to count as an improvement."""
    patience: Steps = 0
    """Number of dev loss measurements without improvement that are tolerated. The next one lowers
    the learning rate."""


class Training(Section):
    """How the model is trained. Training ends at the first limit that it reaches: `epochs`,
    `steps`, `minutes` or `patience`. A step is one update of the weights, and a worker is one
    training process, usually with its own GPU."""

    operational = frozenset(
        {"device", "precision", "compile", "overlap_exchange", "micro_batch_tokens", "log_every"}
        | {"activation_checkpointing", "fsdp"}
    )

    epochs: Auto[Positive] = None
    """Stop after this many passes over the data. If another limit is set, `auto` sets no limit on
    the epochs. Otherwise it is 10 to 60 depending on the corpus size, a third of that when
    fine-tuning, and 1 to 3 for a Hugging Face model."""
    steps: Count | None = None
    """Stop after this many steps."""
    minutes: Positive | None = None
    """Stop after this many minutes of training and validation, summed over restarts."""
    patience: Count | None = None
    """Early stopping: stop after this many validations in a row without a new best score. With
    `methods.phases`, only the last phase counts."""
    batch_tokens: Auto[Count] = None
    """Batch size in target tokens for each step, without padding and summed over all workers. If a
    method adds data of its own, as `methods.denoising` does, each of its streams adds another batch
    of this size. `auto` is 512 to 32,768 depending on the corpus size, or unlimited if
    `batch_sentences` is set."""
    batch_sentences: Count | None = None
    """Batch size in sentence pairs for each step. If `batch_tokens` is set too, both limits
    apply."""
    micro_batch_tokens: Auto[Count] = None
    """Most tokens, padding included, that one worker processes in one forward and backward pass. A
    larger batch is split, and its gradients are accumulated. The value is halved when memory runs
    out, and the lower value is kept when training resumes on the same kind of device."""
    shuffle: bool = True
    """Shuffle the pairs in each epoch. With `false`, they keep the order of the files."""
    max_length: Count = 256
    """Longest training sentence, in subwords. A pair with a longer side is skipped and counted."""
    label_smoothing: Probability = 0.1
    """Label smoothing: the share of the target probability that is spread evenly over the
    vocabulary. For a Hugging Face model, the default is 0."""
    optimizer: Literal["muon", "adamw", "adam", "sgd", "adagrad", "adadelta", "rmsprop"] = "muon"
    """The optimiser. `muon` uses Muon for the layers' weight matrices, and Adam for the other
    parameters. For a Hugging Face model, the default is `adamw`."""
    momentum: Probability = 0.9
    """Momentum, with `optimizer: sgd`."""
    learning_rate: Auto[Positive] = None
    """Peak learning rate, reached at the end of warm-up. `auto` depends on the optimiser and the
    model's width, and is lower when fine-tuning."""
    embedding_rate: Auto[Positive] = None
    """With `muon`, the learning rate of the embeddings, gains and biases, as a multiple of
    `learning_rate`. `auto` is 3 for a model with `query_key_norm`, and otherwise 0.6."""
    weight_decay: Auto[NonNegative] = None
    """Weight decay of the layers' weight matrices. `auto` is 0.05 for `muon` and `adamw`, where the
    decay is decoupled from the gradient, and otherwise 0."""
    clip_norm: NonNegative = 1.0
    """Clip the gradient's norm to this value. 0 turns clipping off."""
    clip_value: Positive | None = None
    """Clip each element of the gradient to ± this value, after `clip_norm`."""
    schedule: Auto[Literal["linear", "cosine", "step", "inverse_sqrt", "constant"]] = None
    """The learning rate schedule after warm-up. `auto` is `linear`, or `inverse_sqrt` if `patience`
    is the only limit."""
    warmup_steps: Auto[Steps] = None
    """Number of steps over which the learning rate rises linearly from zero. `auto` is 50 to 4,000
    depending on the corpus size, and less for a short training."""
    decay_start: Auto[Steps] = None
    """The step after which the `linear`, `cosine` or `step` schedule starts to lower the learning
    rate. `auto` is 40% of the way through training. For `cosine`, or if `decay_steps` is set, it is
    the end of warm-up."""
    decay_steps: Auto[Count] = None
    """Length of the learning rate's decay, in steps. With `linear` and `cosine`, the rate falls
    over this many steps, and `auto` is the rest of the training. With `step`, the rate drops at
    this interval, and `auto` is a fifth of the training after `decay_start`."""
    decay_factor: Share = 0.5
    """Factor by which the `step` schedule multiplies the learning rate at each drop."""
    min_learning_rate: NonNegative = 0.0
    """Lowest learning rate after warm-up, in any schedule."""
    plateau: Switched[Plateau] = None
    device: Device = "auto"
    """The device on which models train and translate. `auto` uses a GPU if there is one, and stops
    with an error if torch cannot use the GPUs that Slurm allocated. A CTranslate2 export uses a GPU
    only with `cuda`."""
    precision: Precision = "auto"
    """The number type of the matrix products in training, validation, translation and scoring.
    Weights, scores and losses stay in float32, and `float32` never uses TF32. On a GPU, `auto` is
    `bfloat16` if supported, and otherwise `float16` with loss scaling. On a CPU, `auto` is
    `float32`, except that training steps use `bfloat16` if the CPU has AVX-512 BF16 and the model's
    width is at least 128."""
    compile: Auto[bool] = None
    """Use `torch.compile`. `auto` is on for Ampere and later GPUs, if a C compiler and Python's
    headers are installed and the number of parameters times `batch_tokens` is at least 10¹¹. If
    compiling then fails, training continues without it, after a warning. For a Hugging Face model,
    only the loss is compiled, and `auto` is off."""
    overlap_exchange: Auto[bool] = None
    """With several workers, overlap the gradient all-reduce with the last backward pass. The
    gradients are then sent in bfloat16 if that is the precision. `auto` is on for GPUs. With
    `false`, they are sent once after the pass, in float32."""
    activation_checkpointing: Auto[bool] = None
    """For a Hugging Face model, save memory by recomputing activations in the backward pass.
    Training takes about a third longer. `auto` is on for a billion parameters or more."""
    fsdp: Auto[bool] = None
    """For a Hugging Face model, shard the weights, gradients and optimiser state over the workers
    with torch's FSDP. `auto` is on with several GPUs, if that state would fill 60% of one."""
    log_every: Count = 20
    """Number of steps between points on the training curves."""

    @property
    def numerics(self) -> dict[str, Any]:
        """The operational settings, such as `precision`, that can change a training's rounding."""
        return {name: getattr(self, name) for name in sorted(self.operational - {"log_every"})}

    @property
    def has_length(self) -> bool:
        """Whether the training has a limit in epochs, steps or minutes, given or `auto`.

        False if early stopping is its only limit.
        """
        return bool(self.epochs or self.steps or self.minutes or not self.patience)

    @property
    def schedule_name(self) -> str:
        return self.schedule or (
            "linear" if self.has_length or self.decay_steps else "inverse_sqrt"
        )

    @property
    def anneals(self) -> bool:
        """Whether the learning rate decays towards the end of training, so that the schedule
        depends on the training's length."""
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
                f"the {self.schedule} schedule needs the length of the training, which is unknown "
                "when `patience` is the only limit. Set `epochs`, `steps`, `minutes` or "
                "`decay_steps`, or use `schedule: inverse_sqrt`"
            )
        return self
