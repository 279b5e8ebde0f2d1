"""The learning rate as a function of progress."""

import math
from dataclasses import dataclass

_HELD_SHARE, _DROPS = 0.4, 5


@dataclass
class Schedule:
    name: str
    peak: float
    warmup_steps: int
    decay_start: int | None = None
    decay_steps: int | None = None
    decay_factor: float = 0.5
    floor: float = 0.0
    shrinkage: float = 1.0
    """For an observer to set, and to keep in its own state."""

    def rate(self, step: int, fraction: float) -> float:
        """The rate of update `step`, counted from 1, with `fraction` of the limit behind it."""
        warmup, fallen = max(self.warmup_steps, 1), self._fallen(step, fraction)
        drops = 0 if fallen < 0 else 1 + int(fallen * (1 if self.decay_steps else _DROPS) + 1e-9)
        fallen = min(1.0, max(0.0, fallen))
        decay = {
            "constant": 1.0,
            "inverse_sqrt": (warmup / step) ** 0.5,
            "linear": 1 - fallen,
            "cosine": (1 + math.cos(math.pi * fallen)) / 2,
            "step": self.decay_factor**drops,
        }[self.name]
        return min(
            self.peak * step / warmup, max(self.floor, self.peak * min(1.0, decay) * self.shrinkage)
        )

    def _fallen(self, step: int, fraction: float) -> float:
        """How far through its decay it is; negative before that starts."""
        done, start = step - 1, self.decay_start
        if start is None and (self.decay_steps or self.name == "cosine"):
            start = self.warmup_steps
        if start is None:
            return (fraction - _HELD_SHARE) / (1 - _HELD_SHARE)
        if done < start:
            return -1.0
        if self.decay_steps:
            return (done - start) / self.decay_steps
        # The limit may be in epochs or minutes: the pace so far says how many updates that is.
        return (done - start) / (done / fraction - start) if fraction else 0.0
