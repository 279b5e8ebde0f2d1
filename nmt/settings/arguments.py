"""Settings that are given as a function's arguments or a command's options, and not in a file."""

from typing import TypeVar

from pydantic import ValidationError

from nmt.errors import SettingError
from nmt.settings.section import Section

S = TypeVar("S", bound=Section)


def validated(section: type[S], values: object) -> S:
    """Build a settings section from `values`. Raise `SettingError` for the first invalid one."""
    try:
        return section.model_validate(values)
    except ValidationError as invalid:
        from nmt.settings.problems import explain  # which loads every setting of an experiment

        error = invalid.errors()[0]
        raise SettingError(explain(error, section), ".".join(map(str, error["loc"]))) from None
