"""`torch.compile` for the functions that training calls repeatedly.

A layer is compiled once for the whole stack, with all lengths symbolic. Decoding stays eager,
because its shapes change at each step, and it is too brief to repay the compile time.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import ParamSpec, TypeVar

import torch

P = ParamSpec("P")
R = TypeVar("R")

_enabled = ContextVar("compiling", default=False)


@contextmanager
def compiling(enabled: bool) -> Iterator[None]:
    token = _enabled.set(enabled)
    try:
        yield
    finally:
        _enabled.reset(token)


def is_compiling_enabled() -> bool:
    return _enabled.get()


def compilable(function: Callable[P, R]) -> Callable[P, R]:
    """A decorator: run `function` compiled inside `compiling(True)`, and eagerly elsewhere."""

    @cache
    def compiled() -> Callable[P, R]:
        from torch.fx.experimental import _config

        # Otherwise, sizes that happen to be equal in the first batch are assumed to be always
        # equal.
        _config.use_duck_shape = False
        # Attention on a GPU is recompiled for different memory alignments. A layer that exceeds
        # this limit would silently run eagerly.
        torch._dynamo.config.recompile_limit = 32
        torch._dynamo.config.specialize_float = True  # else floats become CPU tensors
        return torch.compile(function, dynamic=True)

    @wraps(function)
    def either(*arguments: P.args, **options: P.kwargs) -> R:
        return (compiled() if _enabled.get() else function)(*arguments, **options)

    return either
