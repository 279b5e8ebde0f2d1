"""Cache keys: hashes of everything that a job's result depends on."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.plan.store import Store

_STORE = Store(Path()).root.name


def key_of(value: Any) -> str:
    """Hash a value into a key of 16 hexadecimal digits.

    Settings and arguments are represented by their `identity()`, and a path in the store by its
    part from the job's key onwards.
    """
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_plain).encode()).hexdigest()[
        :16
    ]


def is_result(path: Path) -> bool:
    """Whether a path, relative to the output folder, is `.store/STAGE/KEY` or lies inside that."""
    return path.parts[:1] == (_STORE,) and len(path.parts) > 2


def maker_of(result: Path | str) -> str:
    """The key of the job that makes `result`, which is a result folder or a path inside one."""
    return Path(result).parts[2]


def by_key(results: list[Path]) -> list[Path]:
    """The distinct results, sorted by key so that the configuration's order does not matter."""
    return sorted(set(results), key=maker_of)


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return "/".join(value.parts[2:])
    if isinstance(value, Direction):
        return {name: part for name, part in vars(value).items() if part}
    return value.identity()
