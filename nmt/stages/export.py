"""Convert the selected model for CTranslate2."""

from nmt.models.ctranslate2 import export, export_hugging_face
from nmt.models.folder import TranslationModel
from nmt.models.huggingface.layout import is_hugging_face
from nmt.plan.arguments.training import Export
from nmt.plan.store import MODEL
from nmt.stages.context import Context


def run(job: Context, given: Export) -> None:
    if is_hugging_face(model := given.selection / MODEL):
        export_hugging_face(model, given.weights, job.output / MODEL)
    else:
        export(TranslationModel.load(model), given.weights, job.output / MODEL)
    job.journal.metrics({"bytes": (job.output / MODEL / "model.bin").stat().st_size})
