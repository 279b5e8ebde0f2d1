"""The learning rate as a function of progress, so that it has no state to save."""

from dataclasses import dataclass

ANNEALED_SHARE = 0.6


@dataclass(frozen=True)
class Schedule:
    name: str
    peak: float
    warmup_steps: int

    def rate(self, step: int, fraction: float) -> float:
        """The rate of update `step`, counted from 1, with `fraction` of the run behind it."""
        warmup = max(self.warmup_steps, 1)
        decay = {
            "constant": 1.0,
            "inverse_sqrt": (warmup / step) ** 0.5,
            "linear": (1 - fraction) / ANNEALED_SHARE,
        }[self.name]
        return self.peak * min(1.0, step / warmup, decay)
