"""A model folder's `model.json`, whose checksums tie the folder's files together.

A vocabulary loads without error beside another model's weights of the same shape, and then
translates into garbage. So `model.json` lists a digest of each file, and loading refuses a file
that differs. `model.json` itself, the model card and any files that users add have no digest, and
may change.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from nmt.errors import SettingError, UserError
from nmt.settings.arguments import validated
from nmt.settings.decoding import Decoding
from nmt.storage import write_json

FORMAT = 2
DESCRIPTION = "model.json"
_TIED = (
    *("model*.safetensors", "trained.safetensors", "model.bin", "vmap.txt"),
    *("text.json", "subwords*.model", "*vocabulary.json"),
)
_SAMPLES, _SAMPLE_BYTES = 256, 1 << 16


def digests_of(folder: Path) -> dict[str, str]:
    """The digests of the files of a model, an export, or an ensemble's members."""
    patterns = (*_TIED, *(f"member*/{pattern}" for pattern in _TIED))
    files = sorted(file for pattern in patterns for file in folder.glob(pattern))
    return {str(file.relative_to(folder)): _digest(file) for file in files}


def write_description(path: Path, description: dict[str, Any]) -> None:
    """Write `model.json` or `export.json`, with the digests of the files that are beside it."""
    write_json(path, description | {"digests": digests_of(path.parent)}, FORMAT)


def saved_decoding(path: Path, description: dict[str, Any]) -> Decoding:
    """The decoding defaults in `description`, which was read from `path`. Users may edit them."""
    try:
        return validated(Decoding, description.get("decoding"))
    except SettingError as error:
        raise UserError(f"{path}, under `decoding`: {error}") from None


def check_digests(path: Path, description: dict[str, Any]) -> None:
    """Raise an error if a file beside `path` does not match its digest in `description`.

    Early releases wrote no digests, and their folders are accepted.
    """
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
    """A file's digest.

    JSON is hashed by its values and not its layout, and a file over 16 MB is only sampled, so that
    loading stays quick.
    """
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
