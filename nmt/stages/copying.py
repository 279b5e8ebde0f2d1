"""Copying a user's model files into a result, for the stages that fetch or import models."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from nmt.corpus.files import InputFile


def copy_files(files: Mapping[str, InputFile], folder: Path) -> None:
    """Copy each file to its relative path in `folder`. Fail if one has changed since planning."""
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.path, folder / name)
        file.verify()
