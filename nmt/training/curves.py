"""The training curves, and the line that says how far a run is."""

import time
from dataclasses import astuple
from datetime import timedelta
from typing import Any

from nmt.tracking.journal import Journal
from nmt.training.loop import Observer, Trainer, Update
from nmt.training.objectives import Tally


class Curves(Observer):
    def __init__(self, journal: Journal, every: int) -> None:
        self._journal, self._every = journal, every
        self._tally, self._seconds = Tally(), 0.0  # since the last point
        self._tokens = 0.0  # since the start
        self._unread: list[Update] = []

    def on_update(self, trainer: Trainer, update: Update) -> None:
        self._unread.append(update)
        progress = trainer.progress
        if progress.step % self._every and not trainer.limit.reached(progress):
            return

        self._read()
        trainer.check()
        values = self._tally.means() | {
            "learning_rate": update.rate,
            "gradient_norm": update.gradient_norm,
            "sentence_length": self._tally.tokens / self._tally.sentences,
            "tokens": self._tokens,
            "epoch": progress.epochs,
            "tokens_per_second": self._tally.tokens / self._seconds,
            "minutes": progress.seconds / 60,
        }
        self._journal.metrics({f"train/{k}": v for k, v in values.items()}, progress.step)
        line = (
            f"step {progress.step:,}, epoch {progress.epochs:.1f}, loss {values['loss']:.2f}, "
            f"{values['tokens_per_second']:,.0f} tokens/s"
        )
        if fraction := min(1.0, trainer.limit.fraction(progress)):
            left = timedelta(seconds=round(progress.seconds * (1 - fraction) / fraction))
            line = f"{fraction:.0%}, {left} left, {line}"
        self._journal.progress(line)
        if progress.step % self._every == 0:  # a run that is extended fills the interval up
            self._tally, self._seconds = Tally(), 0.0

    def state_dict(self) -> dict[str, Any]:
        self._read()
        return {"tally": astuple(self._tally), "seconds": self._seconds, "tokens": self._tokens}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._tally = Tally(*state["tally"])
        self._seconds, self._tokens = state["seconds"], state["tokens"]

    def _read(self) -> None:
        began = time.monotonic()
        for update in self._unread:
            self._tally += update.tally
            self._seconds += update.seconds
            self._tokens += update.tally.tokens
        self._seconds += time.monotonic() - began  # a GPU was still at work on them
        self._unread.clear()
