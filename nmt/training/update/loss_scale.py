"""Loss scaling, which keeps small gradients from vanishing in float16."""

from typing import Any

import torch
from torch import Tensor

_START, _GROWTH_INTERVAL = 2.0**14, 2000


class LossScale:
    """The factor on the loss. It halves on an overflow, and doubles after 2,000 steps without one.

    torch's GradScaler scales the same way, but waits for the GPU to learn whether to skip the
    update. Here an update that overflowed gets a zero gradient instead, so only momentum moves the
    weights.
    """

    def __init__(self, enabled: bool, device: torch.device) -> None:
        self._enabled = enabled
        self.factor = torch.tensor(_START if enabled else 1.0, device=device)
        self._good_steps = torch.zeros_like(self.factor)  # updates since the last change

    def update(self, finite: Tensor) -> None:
        if self._enabled:
            self._good_steps = (self._good_steps + 1) * finite
            grown = torch.where(self._good_steps == _GROWTH_INTERVAL, self.factor * 2, self.factor)
            self.factor = torch.where(finite, grown, self.factor / 2)
            self._good_steps %= _GROWTH_INTERVAL

    def state_dict(self) -> dict[str, Any]:
        return {"factor": self.factor, "clean": self._good_steps} if self._enabled else {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if self._enabled and state:  # a run may resume in another precision
            self.factor.copy_(state["factor"])
            self._good_steps.copy_(state["clean"])
