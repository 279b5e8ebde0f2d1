"""Bidirectional pretraining (Ding et al. 2021)."""

from nmt.settings.methods import Bidirectional
from nmt.tracking.journal import Journal
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.setup.corpora import load_data
from nmt.training.update.tasks import Task

INSTALL_ORDER = InstallOrder.STREAMS
# Distillation may set a real corpus's `repeat` to 0. The swapped task still uses it once an epoch.
_ONCE = {"repeat": 1, "share": None}


def install(parts: Assembly, settings: Bidirectional) -> None:
    add_opposite(parts, until=settings.share)


def add_opposite(parts: Assembly, until: float = 1.0) -> None:
    """Add the task `swapped`, which trains on the real pairs from target to source.

    `until` is the fraction of the run after which the task stops.
    """
    spec, text = parts.spec, parts.model.opposite().text
    real = [
        corpus.model_copy(update={"direction": text.direction} | ({} if corpus.repeat else _ONCE))
        for corpus in spec.corpora
        if not corpus.synthetic
    ]
    data = load_data(real, text, spec.training.max_length, Journal(None))
    stream = parts.augmented(parts.stream("swapped", data.pairs, data.mixture), text)
    parts.tasks["swapped"] = Task(stream, parts.cross_entropy, span=(0.0, until))
