"""Shortening a training to a trial of a few updates, and reading its journal afterwards."""

from statistics import median
from typing import Any

from nmt.check.findings import Board, Status, Topic
from nmt.settings.loading import merge
from nmt.tracking.journal import Record, values_of

# A GPU's first updates include compiling, so its trial has no limit in minutes.
_ON_GPU = {"steps": 40, "minutes": None, "log_every": 10}
_ON_CPU = {"steps": 10, "minutes": 1, "log_every": 2}
_SPEED = "train/tokens_per_second"


def shortened(arguments: dict[str, Any], on_gpu: bool) -> dict[str, Any]:
    """Adapt a `TrainingSpec`'s fields for the trial: few steps, and a plugin to measure memory."""
    # The long warm-up keeps the learning rate low, so that a trial on random tokens does not
    # diverge.
    limits = {"epochs": None, "patience": None, "warmup_steps": 4000}
    plugins = (arguments["methods"]["plugins"] or {}) | {"nmt.check.meter:install": None}
    return merge(
        arguments,
        {
            "training": limits | (_ON_GPU if on_gpu else _ON_CPU),
            "validation": {"every": "off", "samples": 0},
            "methods": {"plugins": plugins},
        },
    )


def post_measurements(board: Board, name: str, records: list[Record]) -> None:
    """Post the speed and the memory of a trial that has finished, and its warnings."""
    points = [r for r in records if r["kind"] == "metrics" and _SPEED in r["values"]]
    speed = median(point["values"][_SPEED] for point in points[1:] or points)
    params, tags, memory = (values_of(records, kind) for kind in ("params", "tags", "memory"))
    used = f"{memory['host'] / 1e9:.1f} GB of host memory"
    if "gpu" in memory:
        used += f" and {memory['gpu'] / 1e9:.1f} of a GPU's {memory['gpu_total'] / 1e9:.0f} GB"
    text = (
        f"A model with {params['parameters']:,} parameters trained for {points[-1]['step']} steps "
        f"on {tags['workers']}, at {speed:,.0f} target tokens/s in {tags['precision']}. "
        f"A worker used {used}."
    )
    board.post(Status.OK, Topic.TRAINING, text, name)
    for notice in (record["text"] for record in records if record["kind"] == "notice"):
        # A trial always ends before its warm-up does, which is no fault.
        if notice.startswith("Warning: ") and "training ends before" not in notice:
            board.post(Status.WARNING, Topic.TRAINING, notice.removeprefix("Warning: "), name)
