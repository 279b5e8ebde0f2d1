"""The options that say where a command's model computes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Device = Annotated[
    Literal["auto", "cpu", "cuda"],
    Option(help="auto takes a GPU if there is one, except for an export."),
]
Precision = Annotated[
    Literal["auto", "float32", "bfloat16", "float16"],
    Option(help="The type of the matrix products. auto is half precision on a GPU, else float32."),
]


def use_threads(threads: int | None, models: Sequence[Path]) -> None:
    """Set the process up to translate with these models. For exports alone, torch is not loaded."""
    from nmt.models.exports import is_export

    if not all(map(is_export, models)):
        from nmt.hardware import tune_process

        tune_process(threads)
    elif threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)
