"""Finding the folder of the sentence encoder that a command's `--encoder` names."""

from pathlib import Path

from nmt.errors import UserError
from nmt.extras import check_installed
from nmt.models.hub import Repository
from nmt.settings.alignment import ENCODER_FILES, LABSE, unknown_to_labse
from nmt.settings.public import hub_name


class _Cached(Repository):
    def folder(self) -> Path:
        """Download the model into the Hugging Face cache, and return its folder there.

        A stage copies its model into the store, but a command can use the cache directly.
        """
        with self._explaining_failure():
            how = {"revision": self._asked, "allow_patterns": list(ENCODER_FILES)}
            return Path(self._hub.snapshot_download(self._name, **how))


def encoder_folder(name: str, languages: tuple[str, str]) -> Path:
    """The folder for `auto` (LaBSE), `hf:owner/name` or a path. Downloads the model if needed."""
    if name == "auto" and (lacking := unknown_to_labse(*languages)):
        raise UserError(
            f"LaBSE lacks {' and '.join(lacking)}. If you have an encoder for both languages, name "
            "it with --encoder."
        )
    check_installed("transformers", "A sentence encoder", "alignment")
    if hub := LABSE if name == "auto" else hub_name(name):
        return _Cached(hub).folder()
    if not ((folder := Path(name).expanduser()) / "modules.json").is_file():
        raise UserError(
            f"--encoder: there is no file {folder / 'modules.json'}. Name the folder of a "
            "sentence-transformers model, or a model on the Hugging Face Hub as hf:owner/name."
        )
    return folder
