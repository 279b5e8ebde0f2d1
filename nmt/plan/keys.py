"""Keys: hashes of all that a result is made from."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.plan.store import Store

_STORE = Store(Path()).root.name


def key_of(value: Any) -> str:
    """Hash settings and arguments by their `identity()`, and other jobs' results by their keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_plain).encode()).hexdigest()[
        :16
    ]


def is_result(path: Path) -> bool:
    """Whether a path is `.store/STAGE/KEY`, or lies below that. Jobs run in the output folder."""
    return path.parts[:1] == (_STORE,) and len(path.parts) > 2


def maker_of(result: Path | str) -> str:
    """The key of the job that makes a result, or a file in it."""
    return Path(result).parts[2]


def by_key(results: list[Path]) -> list[Path]:
    """The distinct results, in an order that the configuration's order does not change."""
    return sorted(set(results), key=maker_of)


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return "/".join(value.parts[2:])
    if isinstance(value, Direction):
        return {name: part for name, part in vars(value).items() if part}
    return value.identity()
