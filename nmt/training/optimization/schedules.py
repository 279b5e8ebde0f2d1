"""Learning rate schedules: a linear warm-up, followed by one of several decays."""

import math
from dataclasses import dataclass

_HELD_SHARE = 0.4  # fraction of the run before the learning rate starts to fall, by default
_DROPS = 5  # number of drops in the `step` schedule, if `decay_steps` is unset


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
    """A factor on the learning rate after warm-up. `ReduceOnPlateau` sets and checkpoints it."""

    def rate(self, step: int, fraction: float) -> float:
        """The learning rate at `step`, which counts from 1, when `fraction` of the run is done."""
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

    @property
    def last_useful_step(self) -> float:
        """The step after which the learning rate stays zero. It is infinite for most schedules."""
        if self.name not in ("linear", "cosine") or not self.decay_steps or self.floor:
            return math.inf
        start = self.warmup_steps if self.decay_start is None else self.decay_start
        return start + self.decay_steps

    def _decay_progress(self, step: int, fraction: float) -> float:
        """The fraction of the decay that is done. It is negative before the decay starts."""
        done, start = step - 1, self.decay_start
        if start is None and (self.decay_steps or self.name == "cosine"):
            start = self.warmup_steps
        if start is None:
            return (fraction - _HELD_SHARE) / (1 - _HELD_SHARE)
        if done < start:
            return -1.0
        if self.decay_steps:
            return (done - start) / self.decay_steps
        # The limit may be in epochs or minutes, so the total number of steps is estimated from the
        # pace so far.
        return (done - start) / (done / fraction - start) if fraction else 0.0
