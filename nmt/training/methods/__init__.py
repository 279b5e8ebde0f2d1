"""The built-in training methods, each in a module named like its setting under `methods`.

A method's module has a function `install(parts, settings)` that changes the `Assembly`, as a user's
plugin does, and a constant `INSTALL_ORDER` that sets when that function is called.
"""

import sys
from enum import IntEnum, auto
from functools import partial
from importlib import import_module

from pydantic import ConfigDict, ValidationError, validate_call

from nmt.errors import UserError
from nmt.training.setup.assembly import Assembly

_with_typed_arguments = validate_call(config=ConfigDict(arbitrary_types_allowed=True))


class InstallOrder(IntEnum):
    """The order in which methods are installed, which matters because each builds on earlier ones.

    For example, a method that wraps every task must come after those that add tasks. Methods with
    the same value are installed in the order of their settings.
    """

    STREAMS = auto()
    """For methods that add tasks, or replace a task's stream of examples."""
    TARGETS = auto()
    """For methods that replace a share of the cross-entropy with a loss on other targets."""
    TERMS = auto()
    """For methods that add a term to the cross-entropy."""
    PLUGINS = auto()
    """For users' own methods."""
    ESTIMATES = auto()
    """For methods that replace the cross-entropy with a cheaper estimate of it."""
    LAST = auto()
    """For methods that wrap the finished objectives, or only observe the training."""


def install(parts: Assembly) -> None:
    """Install every method that the settings switch on, and the plugins."""
    steps = [(InstallOrder.PLUGINS, partial(_install_plugins, parts))]
    for name, settings in parts.spec.methods.active().items():
        module = import_module(f"{__name__}.{name}")
        steps.append((module.INSTALL_ORDER, partial(module.install, parts, settings)))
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
            raise UserError(
                f"`methods.plugins`: {module} has no function {attribute}. Check the name after "
                "the colon."
            )
        try:  # pydantic converts the options to the types that the function's annotations give
            _with_typed_arguments(partial(function, parts))(**options or {})
        except ValidationError as error:
            fault = error.errors()[0]
            place = ": ".join(map(str, [name, *fault["loc"][:1]]))
            raise UserError(f"`methods.plugins`: {place}: {fault['msg']}.") from None
