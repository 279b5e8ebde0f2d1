"""Downloading from Hugging Face's hub."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from nmt.errors import TransientError, UserError, first_line
from nmt.extras import require


class Repository:
    """One revision of a model on the hub. All its files come from that same commit."""

    def __init__(self, name: str) -> None:
        """`name` is `owner/name`, or `owner/name@revision`."""
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        self._hub = require("huggingface_hub", "A model from the hub")
        import_module("huggingface_hub.utils").disable_progress_bars()
        self._name, _, revision = name.partition("@")
        self._asked = revision or None
        self.commit: str | None = None
        """The commit's hash, which is known after the first download."""

    def __str__(self) -> str:
        return f"{self._name}@{self.commit}"

    def copy(self, patterns: Iterable[str], folder: Path) -> list[Path]:
        """Copy the files that match the patterns into a folder, and return their new paths."""
        patterns = list(patterns)
        with self._explaining_failure():
            cached = Path(
                self._hub.snapshot_download(
                    self._name,
                    revision=self._asked,
                    allow_patterns=patterns,
                    ignore_patterns=None if any("/" in one for one in patterns) else ["*/*"],
                )
            )
        if (self.commit or cached.name) != cached.name:
            raise TransientError(
                f"{self._name} was updated on the hub during its download. Run the same command "
                "again."
            )
        self.commit, copies = cached.name, []
        for file in sorted({file for pattern in patterns for file in cached.glob(pattern)}):
            copies.append(copy := folder / file.relative_to(cached))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return copies

    def copy_first(self, patterns: Iterable[str], folder: Path) -> None:
        """Copy the files of the first pattern that has any."""
        for pattern in patterns:
            if self.copy([pattern], folder):
                return

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        errors = import_module("huggingface_hub.errors")
        try:
            yield
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            raise UserError(
                f"Hugging Face has no model {self._name}{f'@{self._asked}' * bool(self._asked)} "
                "that you may read. Check the name. For a private or gated model, accept its terms "
                "and run `hf auth login`."
            ) from None
        except Exception as error:  # the hub's errors have no common base class
            cause = first_line(error)
            raise TransientError(
                f"Cannot fetch {self._name} from Hugging Face ({cause}). Check the name and the "
                "network, or give a folder that holds it."
            ) from None
