"""Expands a `grid` of setting values into one named system for each combination."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

MAX_SYSTEMS = 1000


def expand(grid: Any, prefix: str) -> dict[str, dict[str, Any]]:
    """The settings of each combination, by system name.

    A name is made of the combination's values, so adding a value to the grid renames no system.
    """
    axes = dict(_axes(grid, ()))
    if (count := prod(map(len, axes.values()))) > MAX_SYSTEMS:
        raise ValueError(
            f"makes {count:,} systems, and the limit is {MAX_SYSTEMS:,}. List fewer values"
        )
    lasts = [path[-1] for path in axes]
    labels = [path[-1] if lasts.count(path[-1]) == 1 else "_".join(path[-2:]) for path in axes]
    systems: dict[str, dict[str, Any]] = {}
    for values in product(*axes.values()):
        name = ".".join([*filter(None, [prefix]), *map(_part_of_name, labels, values)])
        if name in systems:
            raise ValueError(f"makes the system {name!r} twice. Remove the repeated value")
        systems[name] = {}
        for (*sections, setting), value in zip(axes, values, strict=True):
            section = systems[name]
            for key in sections:
                section = section.setdefault(key, {})
            section[setting] = value
    return systems


def _axes(grid: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(grid, dict) and grid:
        for key, inner in grid.items():
            yield from _axes(inner, (*path, *str(key).split(".")))
    elif path and isinstance(grid, list) and grid:
        yield path, grid
    else:
        raise ValueError(
            "needs a list of values for each setting, as in `model.dropout: [0.1, 0.3]`"
        )


def _part_of_name(label: str, value: Any) -> str:
    text = re.sub(r"(?<!\w)-(?=\d)", "minus", "none" if value is None else str(value))
    return "-".join([label, *re.findall(r"\w+(?:[.-]\w+)*", text)])
