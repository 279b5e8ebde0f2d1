"""Finding the modules that hold users' own methods."""

import sys
from importlib.util import find_spec
from pathlib import Path

from nmt.errors import UserError


def source_of(function: str, folder: Path) -> tuple[Path, Path]:
    """The file of `module:function`, and the folder from which its package is imported."""
    module = function.partition(":")[0]
    sys.path.append(str(folder))
    try:
        found = find_spec(module)
    except ImportError:
        found = None
    finally:
        sys.path.pop()
    if not (found and found.origin and found.has_location):
        raise UserError(
            f"`methods.plugins`: there is no module {module}. Install it, or put it in {folder}."
        )
    file = Path(found.origin).absolute()
    return file, file.parents[module.count(".") + (file.stem == "__init__")]
