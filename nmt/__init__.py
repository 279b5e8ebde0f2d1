"""A machine translation training pipeline."""

from typing import TYPE_CHECKING

from nmt.errors import UserError

if TYPE_CHECKING:
    from nmt.decoding.translator import Translator

__all__ = ["Translator", "UserError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # On demand, because it imports torch, which building the DAG must not wait for.
    if name == "Translator":
        from importlib import import_module

        return import_module("nmt.decoding.translator").Translator
    raise AttributeError(f"module 'nmt' has no attribute {name!r}")
