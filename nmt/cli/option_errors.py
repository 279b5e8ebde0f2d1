"""Reports a setting's bad value by the command-line option that gave it."""

from collections.abc import Iterator
from contextlib import contextmanager

from nmt.errors import SettingError, UserError


@contextmanager
def naming_options(irregular: dict[str, str] | None = None) -> Iterator[None]:
    """Make a `SettingError` name the option, such as `--top-k` for the setting `top_k`.

    `irregular` maps a setting to its option where their names differ, as `weights` to `--weight`.
    """
    try:
        yield
    except SettingError as error:
        if not error.setting:
            raise
        regular = "--" + error.setting.partition(".")[0].replace("_", "-")
        path = f"{error.setting}."
        matches = (o for name, o in (irregular or {}).items() if path.startswith(f"{name}."))
        raise UserError(f"{next(matches, regular)}: {error.problem}.") from None
