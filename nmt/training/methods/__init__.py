"""The built-in methods: a module for each, named like its setting in `nmt.settings.methods`.

A method's module has an `install(parts, settings)` that changes the `Assembly`, as a user's plugin
does, and a `TURN` that says when it is called.
"""

import sys
from enum import IntEnum, auto
from functools import partial
from importlib import import_module

from pydantic import ConfigDict, ValidationError, validate_call

from nmt.errors import UserError
from nmt.training.setup.assembly import Assembly

_with_typed_arguments = validate_call(config=ConfigDict(arbitrary_types_allowed=True))


class Turn(IntEnum):
    """When a method is installed, since it can only change what is there by then.

    Methods of the same turn are installed in the order of their settings.
    """

    STREAMS = auto()
    """It adds tasks, or replaces their streams."""
    TARGETS = auto()
    """It replaces a share of the cross-entropy with a loss towards other targets."""
    TERMS = auto()
    """It adds a term to the cross-entropy."""
    PLUGINS = auto()
    """The turn of users' own methods."""
    LAST = auto()
    """It wraps the finished objectives, or only observes the training."""


def install(parts: Assembly) -> None:
    """Install every method that the settings switch on, and the plugins."""
    steps = [(Turn.PLUGINS, partial(_install_plugins, parts))]
    for name, settings in parts.spec.methods.active().items():
        module = import_module(f"{__name__}.{name}")
        steps.append((module.TURN, partial(module.install, parts, settings)))
    for _, step in sorted(steps, key=lambda step: step[0]):
        step()


def _install_plugins(parts: Assembly) -> None:
    sys.path += [folder for folder in map(str, parts.spec.import_from) if folder not in sys.path]
    for name, options in (parts.spec.methods.plugins or {}).items():
        module, _, attribute = name.partition(":")
        try:
            function = getattr(import_module(module), attribute, None)
        except (ImportError, SyntaxError) as error:
            raise UserError(f"`methods.plugins`: {module} cannot be imported: {error}.") from None
        if not function:
            raise UserError(f"`methods.plugins`: {module} has no function {attribute}.")
        try:  # its annotations turn the YAML's text into numbers
            _with_typed_arguments(partial(function, parts))(**options or {})
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(
                f"`methods.plugins`: {name}: {fault['loc'][0]}: {fault['msg']}."
            ) from None
