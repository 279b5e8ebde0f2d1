"""The size of a micro-batch: the part of an update that one worker computes in one pass."""

import logging
from typing import Any

from nmt.data.batch import Batch
from nmt.errors import UserError
from nmt.hardware import device_name
from nmt.training.distributed.workers import Workers

log = logging.getLogger(__name__)


class MicroBatches:
    """The token limit of a micro-batch, with padding.

    It halves when memory runs out, and is saved in checkpoints.
    """

    def __init__(self, tokens: int, workers: Workers) -> None:
        self.tokens, self._workers = tokens, workers
        self._conditions = [tokens, device_name(workers.device)]

    def halve(self, too_large: Batch) -> None:
        if len(too_large) == 1:
            raise UserError(
                "A single sentence pair does not fit in memory. Lower `training.max_length`, use "
                "a smaller model, or give the job more memory."
            )
        self.tokens = max(too_large.source.numel(), too_large.target.numel()) // 2

    def agree(self) -> None:
        """Give all workers the smallest size among them, since only rank 0's size is saved."""
        self.tokens = min(self._workers.gather(self.tokens))

    def state_dict(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "conditions": self._conditions}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore a reduced size, unless the setting or the kind of device has changed since."""
        if state.get("conditions") == self._conditions and state["tokens"] < self.tokens:
            self.tokens = state["tokens"]
            log.warning("Memory ran out earlier, so micro-batches hold %d tokens.", self.tokens)
