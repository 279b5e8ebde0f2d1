"""Validation, and the checkpoints that are kept."""

from typing import Annotated, Literal

from pydantic import Field

from nmt.settings.cadence import Cadence
from nmt.settings.decoding import Metric
from nmt.settings.section import Auto, Count, Name, OneOrMore, Positive, Section


class Validation(Section):
    """Loss and greedy translation on dev, during training and always at its end. Each cadence is a
    number of updates, of epochs as in `2 epochs`, or `off`."""

    operational = frozenset({"batch_tokens", "samples", "samples_every"})
    references = frozenset({"monitor"})

    every: Auto[Cadence] = None
    """Between translations of dev. `auto` is about an epoch, or as many as give 20 validations,
    from 50 to 2,000 updates."""
    loss_every: Auto[Cadence] = None
    """Between further measurements of the loss alone. `auto` makes none."""
    metric: Literal[Metric, "loss"] = "bleu"
    """Ranks the checkpoints, drives patience, and selects the model."""
    monitor: OneOrMore[Name] = Field(default_factory=list)
    """Test sets that get curves too. They select nothing."""
    average_last: Annotated[int, Field(ge=2)] | None = None
    """Also score the average of this many latest checkpoints each time, and keep the best one by
    each metric."""
    samples: Annotated[int, Field(ge=0, le=50)] = 3
    """Dev sentences whose translation and attention MLflow gets as pictures."""
    samples_every: Auto[Cadence] = None
    """Between those. `auto` is `every`."""
    batch_tokens: Count = 4096
    """Tokens in a batch."""


class Checkpoints(Section):
    """Weights that are kept as candidates. The state for resuming is saved apart."""

    operational = frozenset({"save_every", "save_minutes", "score_on_test"})

    keep_every: Auto[Cadence] = None
    """Between the weights that count as the latest. `auto` is `validation.every`."""
    keep_last: Count | Literal["all"] = 5
    """Latest weights to keep."""
    keep_best: Count = 5
    """Best weights to keep by `validation.metric`. The best by each other metric is kept too."""
    score_on_test: bool = False
    """Score every candidate on the test sets, and not only the one that dev selects."""
    save_every: Cadence = 1000
    """Between saves of the state."""
    save_minutes: Positive = 5
    """Longest time between saves of the state."""


class Averaging(Section):
    """The last and the best checkpoint, and these two averages, compete on dev."""

    last: Count = 3
    """Latest checkpoints to average, up to `checkpoints.keep_last`."""
    best: Count = 3
    """Best checkpoints to average, up to `checkpoints.keep_best`."""
