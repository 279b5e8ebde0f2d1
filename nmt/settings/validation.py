"""Settings for validation, for keeping checkpoints, and for averaging them."""

from typing import Annotated, Literal

from pydantic import Field

from nmt.settings.cadence import Cadence
from nmt.settings.decoding import MetricOrLoss
from nmt.settings.section import Auto, Count, Name, OneOrMore, Positive, Section


class Validation(Section):
    """Validation computes the dev set's loss, and scores its greedy translation. It runs during
    training, and always at the end. An interval is a number of steps, a number of epochs as in
    `2 epochs`, or `off`."""

    operational = frozenset({"batch_tokens", "samples", "samples_every"})
    references = frozenset({"monitor"})

    every: Auto[Cadence] = None
    """Interval between validations. `auto` is about one epoch, or enough epochs to give about 20
    validations in all, but always between 50 and 2,000 steps."""
    loss_every: Auto[Cadence] = None
    """Interval between extra validations that compute only the loss. `auto` is `off`."""
    metric: MetricOrLoss = "bleu"
    """The metric that ranks the checkpoints, decides early stopping, and selects the model."""
    monitor: OneOrMore[Name] = Field(default_factory=list)
    """Names of test sets to score at each validation too. They only get curves, and affect neither
    training nor the choice of checkpoint."""
    average_last: Annotated[int, Field(ge=2)] | None = None
    """At each validation, also score the average of this many latest checkpoints. The best such
    average by each metric is kept."""
    samples: Annotated[int, Field(ge=0, le=50)] = 3
    """Number of dev sentences whose translation and attention are logged to MLflow as images."""
    samples_every: Auto[Cadence] = None
    """Interval between the attention images of `samples`. `auto` is the same as `every`."""
    batch_tokens: Count = 4096
    """Batch size in tokens during validation."""


class Checkpoints(Section):
    """Which checkpoints are kept as candidates for the final model, and how often the training
    state is saved so that an interrupted training can resume."""

    operational = frozenset({"save_every", "save_minutes", "score_on_test"})

    keep_every: Auto[Cadence] = None
    """Interval between the periodic checkpoints, of which the latest `keep_last` are kept as
    candidates for the final model. `auto` is `validation.every`."""
    keep_last: Count | Literal["all"] = 5
    """Number of the latest checkpoints to keep."""
    keep_best: Count = 5
    """Number of the best checkpoints by `validation.metric` to keep. The best by each other metric
    is kept too."""
    score_on_test: bool = False
    """Score every candidate checkpoint on the test sets. By default, only the one that is selected
    on the dev set is scored."""
    save_every: Cadence = 1000
    """Interval between saves of the state for resuming."""
    save_minutes: Positive = 5
    """Most minutes between saves of the state for resuming, even if `save_every` is not yet due."""


class Averaging(Section):
    """Checkpoint averaging. Two averages are made: of the latest checkpoints, and of the best ones.
    They compete on the dev set with the last and the best single checkpoint, and the winner becomes
    the system's model."""

    last: Count = 3
    """Number of the latest checkpoints to average, up to `checkpoints.keep_last`."""
    best: Count = 3
    """Number of the best checkpoints to average, up to `checkpoints.keep_best`."""
