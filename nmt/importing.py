"""Importing torch sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def heavy_imports() -> Iterator[None]:
    """Spare the collector what is imported inside, now and at exit.

    torch's modules are many objects and no garbage. Searching them costs a second in all.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
