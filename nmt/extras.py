"""Checks for optional packages, with an error that names the one to install."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from nmt.errors import UserError


def check_installed(module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UserError(f"{purpose} needs {module}. Run: pip install {module}")


def require(module: str, purpose: str) -> ModuleType:
    check_installed(module, purpose)
    return import_module(module)
