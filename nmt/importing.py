"""Makes importing torch faster."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def heavy_imports() -> Iterator[None]:
    """Hide everything that is imported in this block from the garbage collector.

    Importing torch creates many objects and no garbage. Scanning them during the import and at exit
    would take about a second.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
