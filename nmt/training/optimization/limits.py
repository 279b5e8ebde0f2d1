"""A run's progress, and the limits at which it ends."""

from dataclasses import dataclass


@dataclass
class Progress:
    step: int = 0
    epochs: float = 0.0
    seconds: float = 0.0
    longest_stall: int = 0
    """The longest streak of validations without a new best score."""


@dataclass(frozen=True)
class Limit:
    """A run ends when it reaches any of these. `patience` is for early stopping."""

    epochs: float | None = None
    steps: int | None = None
    minutes: float | None = None
    patience: int | None = None

    def fraction(self, progress: Progress) -> float:
        """The fraction of the run that is done: the largest over its epochs, steps and minutes.

        It is 0 for a run that only `patience` limits.
        """
        return max(
            progress.epochs / self.epochs if self.epochs else 0.0,
            progress.step / self.steps if self.steps else 0.0,
            progress.seconds / 60 / self.minutes if self.minutes else 0.0,
        )

    def reached(self, progress: Progress) -> bool:
        stalled = self.patience is not None and progress.longest_stall >= self.patience
        return stalled or self.fraction(progress) >= 1
