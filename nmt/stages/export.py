"""Convert the selected model for CTranslate2."""

from pathlib import Path

from nmt.models.ctranslate2 import export
from nmt.models.folder import TranslationModel
from nmt.plan.store import MODEL
from nmt.stages.context import Context


def run(job: Context, selection: Path, weights: str) -> None:
    export(TranslationModel.load(selection / MODEL), weights, job.output / MODEL)
    job.journal.metrics({"bytes": (job.output / MODEL / "model.bin").stat().st_size})
