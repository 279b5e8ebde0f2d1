"""`torch.compile` for the parts that training repeats.

A layer is compiled once for the whole stack, with every length symbolic. Search stays eager:
its shapes change at each step, and it runs too briefly to earn the compiler's time back.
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
    """Run `function` compiled under `compiling(True)`, and as it is elsewhere."""

    @cache
    def compiled() -> Callable[P, R]:
        from torch.fx.experimental import _config

        # Otherwise sizes that happen to be equal in the first batch are taken to be always so.
        _config.use_duck_shape = False
        # A GPU's attention has variants by alignment. Past this limit, a layer would stay eager.
        torch._dynamo.config.recompile_limit = 32
        torch._dynamo.config.specialize_float = True  # or constants become tensors on the host
        return torch.compile(function, dynamic=True)

    @wraps(function)
    def either(*arguments: P.args, **options: P.kwargs) -> R:
        return (compiled() if _enabled.get() else function)(*arguments, **options)

    return either
