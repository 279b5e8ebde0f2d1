"""Take a model folder into the store, where nothing that happens to the original can reach it."""

import shutil
from pathlib import Path

from nmt.corpus.files import InputFile
from nmt.models.ensemble import Ensemble
from nmt.stages.context import MODEL, Context


def run(job: Context, folder: Path, files: dict[str, InputFile]) -> None:
    Ensemble.load([folder])  # so that a fault is named where the user can mend it
    for name, file in files.items():
        (job.output / MODEL / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.path, job.output / MODEL / name)
        file.verify()
