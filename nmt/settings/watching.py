"""Validation, and the checkpoints that are kept."""

from typing import Annotated, Literal

from pydantic import Field

from nmt.settings.cadence import Cadence
from nmt.settings.decoding import MetricOrLoss
from nmt.settings.section import Auto, Count, Name, OneOrMore, Positive, Section


class Validation(Section):
    """Loss and greedy translation on dev, during training and always at its end. Each cadence is a
    number of updates, of epochs as in `2 epochs`, or `off`."""

    operational = frozenset({"batch_tokens", "samples", "samples_every"})
    references = frozenset({"monitor"})

    every: Auto[Cadence] = None
    """Interval between translations of dev. `auto` is about an epoch, or as many as give 20
    validations, from 50 to 2,000 updates."""
    loss_every: Auto[Cadence] = None
    """Interval between further measurements of dev's loss alone. `auto` makes none."""
    metric: MetricOrLoss = "bleu"
    """The metric that ranks the checkpoints, decides early stopping, and selects the model."""
    monitor: OneOrMore[Name] = Field(default_factory=list)
    """Test sets that are also scored at each validation, only to draw their curves."""
    average_last: Annotated[int, Field(ge=2)] | None = None
    """Also score the average of this many latest checkpoints each time, and keep the best such
    average by each metric."""
    samples: Annotated[int, Field(ge=0, le=50)] = 3
    """Number of dev sentences whose translation and attention are sent to MLflow as pictures."""
    samples_every: Auto[Cadence] = None
    """Interval between those pictures. `auto` is `every`."""
    batch_tokens: Count = 4096
    """Tokens in a batch."""


class Checkpoints(Section):
    """The weights that are kept as candidates for the model, and the state saved for resuming."""

    operational = frozenset({"save_every", "save_minutes", "score_on_test"})

    keep_every: Auto[Cadence] = None
    """Interval between the checkpoints that `keep_last` counts. `auto` is `validation.every`."""
    keep_last: Count | Literal["all"] = 5
    """Number of the latest checkpoints to keep."""
    keep_best: Count = 5
    """Number of the best checkpoints by `validation.metric` to keep. The best by each other metric
    is kept too."""
    score_on_test: bool = False
    """Score every candidate on the test sets, and not only the one that dev selects."""
    save_every: Cadence = 1000
    """Interval between saves of the state for resuming."""
    save_minutes: Positive = 5
    """Longest time between saves of the state for resuming."""


class Averaging(Section):
    """Checkpoint averaging. The model is whichever scores best on dev of these two averages, the
    last checkpoint and the best one."""

    last: Count = 3
    """Number of the latest checkpoints to average, up to `checkpoints.keep_last`."""
    best: Count = 3
    """Number of the best checkpoints to average, up to `checkpoints.keep_best`."""
