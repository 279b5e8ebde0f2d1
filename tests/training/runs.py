"""Running a training, and what two runs must agree on."""

import hashlib
import time
from typing import NamedTuple

from nmt.tracking.journal import Journal
from nmt.training.checkpointing.saving import StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import assemble, train
from nmt.training.setup.origins import Origin

CLOCKED = ("train/tokens_per_second", "train/minutes", "time/")


class Outcome(NamedTuple):
    weights: dict
    curves: dict


def outcome(spec):
    curves = {}
    for record in Journal(spec.journal).read():
        for name, value in record["values"].items() if record["kind"] == "metrics" else ():
            if not name.startswith(CLOCKED):  # a point that is repeated must be the same
                assert curves.setdefault((name, record["step"]), value) == value
    files = spec.output.glob("*.safetensors")
    return Outcome({p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in files}, curves)


def run(spec):
    train(spec, Workers(), StopRequests())
    return outcome(spec)


def assembled(spec):
    return assemble(spec, Origin.of(spec), Workers(), Journal(None))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found
