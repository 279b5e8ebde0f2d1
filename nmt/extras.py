"""Checks for optional packages, with an error that names the extra which installs them."""

import shlex
from importlib import import_module, metadata
from importlib.util import find_spec
from types import ModuleType

from nmt.errors import UserError

_USUAL_EXTRA = {"huggingface_hub": "hub", "peft": "huggingface", "transformers": "huggingface"}


def check_installed(module: str, purpose: str, extra: str | None = None) -> None:
    """Raise `UserError` if `module` is missing. `purpose` is the subject of the message."""
    if find_spec(module) is None:
        extra = extra or _USUAL_EXTRA.get(module, module)
        packages = shlex.join(_packages_of(extra) or [module])
        raise UserError(f"{purpose} needs the extra `{extra}`. Run: pip install {packages}")


def require(module: str, purpose: str) -> ModuleType:
    check_installed(module, purpose)
    return import_module(module)


def _packages_of(extra: str) -> list[str]:
    """An extra's requirements, with their versions.

    There are none where nmt's code runs without being installed, as in a model logged to MLflow.
    """
    installed = next(iter(metadata.distributions(name="nmt-pipeline")), None)
    entries = (line.partition(";") for line in (installed and installed.requires) or ())
    return [package.strip() for package, _, marker in entries if extra in shlex.split(marker)]
