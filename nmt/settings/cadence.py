"""Intervals at which something happens during training: in steps, in epochs, or `off`."""

import math
import re
from typing import Annotated, Any

from pydantic import PlainValidator


def _parse(given: Any) -> int | str:
    text = str(given).strip().lower().replace("_", "")
    if text in ("off", "false"):
        return "off"
    if (found := re.fullmatch(r"(\d*\.?\d+)? ?epochs?", text)) and float(found[1] or 1):
        return f"{float(found[1] or 1):g} epochs"
    if (found := re.fullmatch(r"(\d+)(\.0| ?steps?)?", text)) and int(found[1]):
        return int(found[1])
    raise ValueError(
        f"should be a number of steps, a number of epochs as in `2 epochs`, or `off`, not {given!r}"
    )


Cadence = Annotated[int | str, PlainValidator(_parse)]


def is_due(cadence: Cadence, step: int, epochs: tuple[float, float]) -> bool:
    """Whether an event with the interval `cadence` is due at this step.

    `epochs` is the number of epochs done, with fractions, before and after the step.
    """
    if isinstance(cadence, int):
        return step % cadence == 0
    if cadence == "off":
        return False
    before, after = (math.floor(epoch / float(cadence.split()[0]) + 1e-9) for epoch in epochs)
    return after > before
