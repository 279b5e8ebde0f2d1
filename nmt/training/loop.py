"""The training loop. It runs tasks and calls observers, and depends on no particular method.

An *update* is one optimiser step. A *task* is a stream of batches with an objective. An *observer*
is a set of callbacks, such as those for logging, validation or checkpointing.
"""

import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch

from nmt.errors import UserError
from nmt.models.interface import Seq2Seq
from nmt.settings.cadence import Cadence, is_due
from nmt.training.distributed.shards import sharded_like
from nmt.training.distributed.workers import Workers
from nmt.training.optimization.limits import Limit, Progress
from nmt.training.optimization.optimizers import Optimizer
from nmt.training.optimization.schedules import Schedule
from nmt.training.update.gradients import Gradients
from nmt.training.update.objectives import Tally
from nmt.training.update.tasks import Tasks


class Diverged(UserError):
    def __init__(self, step: int) -> None:
        super().__init__(
            f"Training diverged at step {step:,}: the loss is NaN or its perplexity overflows. "
            "The likely cause is too high a learning rate. Lower `training.learning_rate`, or "
            "raise `training.warmup_steps`."
        )


@dataclass(frozen=True)
class Update:
    """The statistics of a finished update.

    Reading `tally` or `gradient_norm` waits for the GPU, so avoid doing so on every step.
    """

    step: int
    rate: float
    epochs: tuple[float, float]  # the epochs done before and after this update
    seconds: dict[str, float]  # time spent on "data", "gradient" and "optimizer"
    figures: torch.Tensor  # the gradient's norm, then the fields of the `Tally`

    def is_due(self, cadence: Cadence) -> bool:
        return is_due(cadence, self.step, self.epochs)

    @property
    def gradient_norm(self) -> float:
        return self._read[0]

    @property
    def tally(self) -> Tally:
        return Tally(*self._read[1:])

    @cached_property
    def _read(self) -> list[float]:
        return self.figures.tolist()


class Observer:
    """Callbacks of the training loop.

    They run on every worker, and must change neither the weights nor the order of the data.
    """

    def on_start(self, trainer: "Trainer") -> None:
        """Called before the first update, but not when the run resumes."""

    def on_update(self, trainer: "Trainer", update: Update) -> None:
        """Called after each update."""

    def on_error(self, trainer: "Trainer") -> None:
        """Called when an update has failed.

        The weights are unchanged, and other workers may be gone.
        """

    def on_end(self, trainer: "Trainer") -> None:
        """Called once when training has ended.

        The last checkpoint is already saved, so nothing done here affects a run that extends it.
        """

    def weights(self) -> dict[str, torch.Tensor] | None:
        """Optional weights, such as a moving average, that may be selected as the final model.

        They are saved under the observer's name when training ends.
        """
        return None

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""


@dataclass
class Trainer:
    """Runs updates until `limit` is reached, and calls the observers after each."""

    network: Seq2Seq
    tasks: Tasks
    gradients: Gradients
    # Gradient clipping: the largest norm and the largest value.
    clipping: tuple[float, float | None]
    optimizer: Optimizer
    schedule: Schedule
    limit: Limit
    workers: Workers
    seed: int
    observers: Mapping[str, Observer] = field(default_factory=dict)
    progress: Progress = field(default_factory=Progress)
    _unchecked: list[Update] = field(default_factory=list, init=False)

    def run(self) -> None:
        if self.progress.step == 0:
            for observer in self.observers.values():
                observer.on_start(self)
        began = time.monotonic() - self.progress.seconds
        while not self.limit.reached(self.progress):
            update = self._update()
            # All workers use rank 0's clock, so that they stop and save at the same step.
            seconds = torch.tensor(time.monotonic() - began, dtype=torch.float64)
            self.progress.seconds = float(self.workers.sum_(seconds * self.workers.is_first))
            for observer in self.observers.values():
                observer.on_update(self, update)
        for observer in self.observers.values():
            observer.on_end(self)

    def check(self) -> None:
        """Raise `Diverged` if any update since the last check diverged. This waits for the GPU.

        Observers call it before they save anything.
        """
        for update in self._unchecked:
            if update.tally.diverged or not math.isfinite(update.gradient_norm):
                raise Diverged(update.step)
        self._unchecked.clear()

    def _update(self) -> Update:
        """Make one update.

        Nothing here waits for the GPU, so the host can queue work ahead of it.
        """
        began, step = time.monotonic(), self.progress.step + 1
        # Each update has its own seed, so checkpoints need no random state.
        seed = np.random.SeedSequence([self.seed, step, self.workers.rank]).generate_state(1)
        self.network.train()
        try:
            tally = self.gradients.compute(self.tasks.current(self.progress), int(seed[0]))
        except Exception:
            for observer in self.observers.values():
                observer.on_error(self)
            raise
        norm = self.gradients.clip_(*self.clipping)
        computed, epochs = time.monotonic(), self.progress.epochs
        rate = self.schedule.rate(step, self.limit.fraction(self.progress))
        self.optimizer.step(rate)
        self.tasks.advance(self.progress)

        data = self.gradients.data_seconds
        seconds = {
            "data": data,
            "gradient": computed - began - data,
            "optimizer": time.monotonic() - computed,
        }
        update = Update(
            step, rate, (epochs, self.progress.epochs), seconds, torch.cat([norm[None], tally])
        )
        self._unchecked.append(update)
        return update

    def state_dict(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        micro_batches = self.gradients.micro_batches.state_dict()
        return {"progress": asdict(self.progress), "micro_batches": micro_batches, **parts}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        state = state | {n: sharded_like(self.network, state[n]) for n in ("network", "optimizer")}
        self.progress = Progress(**state["progress"])
        self.gradients.micro_batches.load_state_dict(state.get("micro_batches", {}))
        for name, part in self._parts().items():
            # An observer may be missing from the state: monitors are named after their sets, which
            # may have been renamed. They have no state to restore.
            part.load_state_dict(state.get(name, {}) if name in self.observers else state[name])

    def _parts(self) -> dict[str, Any]:
        own = {"network": self.network, "optimizer": self.optimizer, "tasks": self.tasks}
        return {**own, "scale": self.gradients.scale, **self.observers}
