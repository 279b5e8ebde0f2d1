"""The options that choose a model's device, precision and number of threads."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Device = Annotated[
    Literal["auto", "cpu", "cuda"],
    Option(
        help="Where the model runs. auto uses a GPU if there is one, but runs a CTranslate2 "
        "export on the CPU."
    ),
]
Precision = Annotated[
    Literal["auto", "float32", "bfloat16", "float16"],
    Option(
        help="Number type of the matrix products. auto is half precision on a GPU, and float32 "
        "on a CPU."
    ),
]
Threads = Annotated[
    int | None, Option(min=1, max=4096, help="Number of CPU threads. [default: all]")
]


def use_threads(threads: int | None, models: Sequence[Path]) -> None:
    """Set the number of CPU threads. torch is not imported if all models are CTranslate2
    exports."""
    from nmt.models.exports import is_export

    if not all(map(is_export, models)):
        from nmt.hardware import tune_process

        tune_process(threads)
    elif threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)
