"""Recording the training curves and the progress line in the journal."""

import time
from collections import Counter
from dataclasses import astuple
from datetime import timedelta
from typing import Any

from nmt.tracking.journal import Journal
from nmt.training.distributed.shards import total_norm
from nmt.training.loop import Observer, Trainer, Update
from nmt.training.update.objectives import Tally


class Curves(Observer):
    """Records training metrics, averaged over each `every` updates, and each epoch's totals."""

    def __init__(self, journal: Journal, every: int) -> None:
        self._journal, self._every = journal, every
        self._tally, self._seconds = Tally(), dict[str, float]()  # since the last logged point
        self._epoch, self._epoch_began = Tally(), 0.0
        self._tokens = 0.0  # since the start
        self._unread: list[Update] = []

    def on_update(self, trainer: Trainer, update: Update) -> None:
        self._unread.append(update)
        point = update.is_due(self._every) or trainer.limit.reached(trainer.progress)
        if point or update.is_due("1 epochs"):
            self._read()
            trainer.check()
        if point:
            self._record_point(trainer, update)
        # Not reset at the limit, so that an extended run completes the interval.
        if update.is_due(self._every):
            self._tally, self._seconds = Tally(), {}
        if update.is_due("1 epochs"):
            self._record_epoch(trainer)

    def state_dict(self) -> dict[str, Any]:
        self._read()
        tallies = astuple(self._tally), astuple(self._epoch)
        return {"tallies": tallies, "rest": (self._seconds, self._epoch_began, self._tokens)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._tally, self._epoch = (Tally(*fields) for fields in state["tallies"])
        self._seconds, self._epoch_began, self._tokens = state["rest"]

    def _read(self) -> None:
        """Add the latest updates' statistics to the totals. This waits for the GPU."""
        began, seconds = time.monotonic(), Counter(self._seconds)
        for update in self._unread:
            self._tally, self._epoch = self._tally + update.tally, self._epoch + update.tally
            self._tokens += update.tally.tokens
            seconds.update(update.seconds)
        # The loop above waited for the GPU to finish those updates, which is gradient time.
        seconds.update({"gradient": time.monotonic() - began})
        self._seconds = dict(seconds)
        self._unread.clear()

    def _record_point(self, trainer: Trainer, update: Update) -> None:
        progress, tally, steps = trainer.progress, self._tally, (update.step - 1) % self._every + 1
        size = float(total_norm(trainer.network.parameters()))
        values = tally.means() | {
            "learning_rate": update.rate,
            "gradient_norm": update.gradient_norm,
            "gradient_to_parameter_norm": update.gradient_norm / size,
            "sentence_length": tally.tokens / tally.sentences,
            "tokens": self._tokens,
            "epoch": progress.epochs,
            "tokens_per_second": tally.tokens / sum(self._seconds.values()),
            "minutes": progress.seconds / 60,
        }
        split = self._seconds | {"step": sum(self._seconds.values())}
        times = {f"time/{part}": seconds / steps for part, seconds in split.items()}
        self._journal.metrics({f"train/{k}": v for k, v in values.items()} | times, progress.step)
        line = (
            f"step {progress.step:,}, epoch {progress.epochs:.1f}, loss {values['loss']:.2f}, "
            f"{values['tokens_per_second']:,.0f} tokens/s"
        )
        if fraction := min(1.0, trainer.limit.fraction(progress)):
            left = timedelta(seconds=round(progress.seconds * (1 - fraction) / fraction))
            line = f"{fraction:.0%}, {left} left, {line}"
        self._journal.progress(line)

    def _record_epoch(self, trainer: Trainer) -> None:
        progress, epoch = trainer.progress, self._epoch
        totals = epoch.means() | {"tokens": epoch.tokens, "sentences": epoch.sentences}
        duration = {"time/epoch": progress.seconds - self._epoch_began}
        self._journal.metrics(
            {f"epoch/{k}": v for k, v in totals.items()} | duration, progress.step
        )
        self._epoch, self._epoch_began = Tally(), progress.seconds
