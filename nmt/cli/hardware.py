"""The options that say where a command's model computes."""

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
