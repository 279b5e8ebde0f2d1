"""Tables from the names in a configuration to the classes that implement them."""

from pkgutil import resolve_name
from typing import Any


def registry(package: str, entries: dict[str, str]) -> dict[str, Any]:
    """Import each entry's class, which is written `module:Class` for a module of `package`."""
    return {name: resolve_name(f"{package}.{entry}") for name, entry in entries.items()}
