"""Saving checkpoints, and pausing a run on a signal or at a deadline."""

import signal
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

import torch

from nmt.settings.validation import Checkpoints
from nmt.training.checkpointing.checkpoints import save_checkpoint
from nmt.training.distributed.shards import is_sharded, local_shard, whole_on_first
from nmt.training.loop import Diverged, Observer, Trainer, Update
from nmt.training.state_folder import StateFolder

SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1)
TIME_LIMIT = "the time limit"


class Paused(Exception):
    """Raised when the run has saved its state and stopped early. The argument is the cause."""


class StopRequests:
    """Records stop signals and a passed deadline, so that the run can stop between two updates."""

    CAUSES = (*(number.name for number in SIGNALS), TIME_LIMIT)

    def __init__(self, deadline: float | None = None) -> None:
        self._deadline = deadline
        self._received: set[str] = set()

    def listen(self) -> None:
        for number in SIGNALS:
            signal.signal(number, self._remember)

    def pending(self) -> list[bool]:
        """For each of `CAUSES`, whether it has occurred."""
        if self._deadline and time.time() > self._deadline:
            self._received.add(TIME_LIMIT)
        return [cause in self._received for cause in self.CAUSES]

    def _remember(self, number: int, frame: FrameType | None) -> None:
        self._received.add(signal.Signals(number).name)


class Saver(Observer):
    """Saves checkpoints. It must be the last observer, so that the others' state is up to date."""

    def __init__(
        self,
        folder: StateFolder,
        cadence: Checkpoints,
        kept_weights: Callable[[], set[int]],
        requests: StopRequests,
    ) -> None:
        self._folder, self._cadence = folder, cadence
        self._kept_weights, self._requests = kept_weights, requests
        self._step, self._seconds = 0, 0.0  # when the last checkpoint was saved
        self._weights: set[int] = set()  # the steps whose weights the last checkpoint refers to

    def on_update(self, trainer: Trainer, update: Update) -> None:
        progress = trainer.progress
        # A signal may reach only one worker, so all workers stop if any of them has received one.
        votes = trainer.workers.sum_(torch.tensor(self._requests.pending(), dtype=torch.int32))
        causes = [cause for cause, vote in zip(StopRequests.CAUSES, votes, strict=True) if vote]
        if (
            causes
            or update.is_due(self._cadence.save_every)
            or progress.seconds - self._seconds >= 60 * self._cadence.save_minutes
            or trainer.limit.reached(progress)
        ):
            trainer.gradients.micro_batches.agree()
            self._save(trainer)
        if causes:
            raise Paused(causes[0])

    def on_error(self, trainer: Trainer) -> None:
        # A sharded state cannot be gathered without the other workers, which may be gone.
        if trainer.progress.step > self._step and not is_sharded(trainer.network):
            self._save(trainer)

    def state_dict(self) -> dict[str, Any]:
        return {"step": self._step, "seconds": self._seconds, "weights": sorted(self._weights)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._step, self._seconds = state["step"], state["seconds"]
        self._weights = set(state["weights"])

    def _save(self, trainer: Trainer) -> None:
        trainer.check()
        if not all(local_shard(p).isfinite().all() for p in trainer.network.parameters()):
            raise Diverged(trainer.progress.step)
        earlier, self._weights = self._weights, self._kept_weights()
        self._step, self._seconds = trainer.progress.step, trainer.progress.seconds
        state = whole_on_first(trainer.state_dict(), trainer.workers)
        if trainer.workers.is_first:
            save_checkpoint(state, self._folder.checkpoint(self._step))
            self._folder.prune(earlier | self._weights)
