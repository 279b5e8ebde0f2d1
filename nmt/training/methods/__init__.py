"""A module for each method. Its `install` changes the `Assembly`, as a user's own function may."""

import sys
from functools import partial
from importlib import import_module

from pydantic import ConfigDict, ValidationError, validate_call

from nmt.errors import UserError
from nmt.training.setup.assembly import Assembly

# The order matters: streams come first, then the terms of their losses, and last what wraps an
# objective whole. Each name is a module here, and a setting of `methods`.
_STREAMS = ("curriculum", "bidirectional", "online_backtranslation", "denoising")
_TERMS = ("distillation", "rdrop")
_WRAPPERS = ("scheduled_sampling", "word_noise", "reinforce", "moving_average")
_with_typed_arguments = validate_call(config=ConfigDict(arbitrary_types_allowed=True))


def install(parts: Assembly) -> None:
    _install_own(parts, _STREAMS + _TERMS)
    _install_plugins(parts)
    _install_own(parts, _WRAPPERS)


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


def _install_own(parts: Assembly, names: tuple[str, ...]) -> None:
    for name in names:
        if settings := getattr(parts.spec.methods, name):
            import_module(f"{__name__}.{name}").install(parts, settings)
