"""A model folder's description, whose digests tie the folder's files together.

A vocabulary with another model's weights of the same shape loads well, and translates into garbage.
So a folder's description lists a digest of each file, and loading refuses a file that differs. The
description itself, the model card and any files that users add are left out, and may change.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from nmt.errors import UserError

FORMAT = 2
DESCRIPTION = "model.json"
_TIED = (
    *("model*.safetensors", "trained.safetensors", "model.bin", "vmap.txt"),
    *("text.json", "subwords*.model", "*vocabulary.json"),
)
_SAMPLES, _SAMPLE_BYTES = 256, 1 << 16


def digests_of(folder: Path) -> dict[str, str]:
    """The digests of a model's or an export's files, or those of an ensemble's members."""
    patterns = (*_TIED, *(f"member*/{pattern}" for pattern in _TIED))
    files = sorted(file for pattern in patterns for file in folder.glob(pattern))
    return {str(file.relative_to(folder)): _digest(file) for file in files}


def check_digests(path: Path, description: dict[str, Any]) -> None:
    """Refuse the folder of the description at `path` if it is mixed. Early releases wrote none."""
    for name, expected in description.get("digests", {}).items():
        file = path.parent / name
        if not file.is_file():
            raise UserError(f"{file} is missing. Copy the whole folder again.")
        if _digest(file) != expected:
            raise UserError(
                f"{file} belongs to another model than {path.name}, or is damaged. Copy the whole "
                "folder again, or delete it and run its experiment again. If you changed the file "
                f"on purpose, remove `digests` from {path.name}."
            )


def _digest(file: Path) -> str:
    """JSON counts by its values, not its layout. A file over 16 MB is sampled, to load quickly."""
    if file.suffix == ".json":
        try:
            values = json.loads(file.read_bytes())
        except ValueError:
            return "not JSON"
        return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
    size = file.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with file.open("rb") as content:
        for start in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
            content.seek(start)
            digest.update(content.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]
