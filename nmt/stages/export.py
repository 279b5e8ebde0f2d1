"""Convert the selected model for CTranslate2."""

from nmt.models.ctranslate2 import export
from nmt.models.folder import TranslationModel
from nmt.plan.arguments.training import Export
from nmt.plan.store import MODEL
from nmt.stages.context import Context


def run(job: Context, given: Export) -> None:
    export(TranslationModel.load(given.selection / MODEL), given.weights, job.output / MODEL)
    job.journal.metrics({"bytes": (job.output / MODEL / "model.bin").stat().st_size})
