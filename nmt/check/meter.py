"""A plugin for the trial training, which records the most memory that any worker has used."""

import resource
import sys

import torch

from nmt.extend import Assembly, Observer, Trainer
from nmt.tracking.journal import Journal

_BYTES_IN_MAXRSS = 1 if sys.platform == "darwin" else 1024


class MemoryMeter(Observer):
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def on_end(self, trainer: Trainer) -> None:
        used = {"host": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _BYTES_IN_MAXRSS}
        if (device := trainer.workers.device).type == "cuda":
            used["gpu"] = torch.cuda.max_memory_allocated(device)
            used["gpu_total"] = torch.cuda.get_device_properties(device).total_memory
        everyones = trainer.workers.gather(used)
        self._journal.write("memory", values={k: max(own[k] for own in everyones) for k in used})


def install(parts: Assembly) -> None:
    parts.observers["memory"] = MemoryMeter(parts.journal)
