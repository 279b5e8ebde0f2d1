"""The learning rate as a function of progress."""

import math
from dataclasses import dataclass

_HELD_SHARE = 0.4  # of the run, before the rate starts to fall by default
_DROPS = 5  # of the `step` schedule, without `decay_steps`


@dataclass
class Schedule:
    name: str
    peak: float
    warmup_steps: int
    decay_start: int | None = None
    decay_steps: int | None = None
    decay_factor: float = 0.5
    floor: float = 0.0
    scale: float = 1.0
    """Multiplies the rate after warm-up. `ReduceOnPlateau` sets it, and checkpoints it."""

    def rate(self, step: int, fraction: float) -> float:
        """The rate of update `step`, counted from 1, when `fraction` of the run is done."""
        warmup, decayed = max(self.warmup_steps, 1), self._decay_progress(step, fraction)
        drops = 0 if decayed < 0 else 1 + int(decayed * (1 if self.decay_steps else _DROPS) + 1e-9)
        decayed = min(1.0, max(0.0, decayed))
        decay = {
            "constant": 1.0,
            "inverse_sqrt": (warmup / step) ** 0.5,
            "linear": 1 - decayed,
            "cosine": (1 + math.cos(math.pi * decayed)) / 2,
            "step": self.decay_factor**drops,
        }[self.name]
        return min(
            self.peak * step / warmup, max(self.floor, self.peak * min(1.0, decay) * self.scale)
        )

    def _decay_progress(self, step: int, fraction: float) -> float:
        """The share of the decay that is done. It is negative before the decay starts."""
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
