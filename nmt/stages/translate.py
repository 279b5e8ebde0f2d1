"""Translate a test set."""

from nmt.decoding.translator import Translator
from nmt.hardware import tune_process
from nmt.models.ctranslate2 import is_export
from nmt.plan.arguments.evaluation import Translate
from nmt.plan.store import TRANSLATION
from nmt.stages.context import Context


def run(job: Context, given: Translate) -> None:
    tune_process(job.threads)
    model = given.model
    translator = Translator(
        model.folder,
        device=given.device,
        # An export computes in the type of its weights.
        precision="auto" if is_export(model.folder) else given.precision,
        **model.languages,
        **given.decoding.model_dump(),
    )
    found = [best for (best,) in translator.nbest(given.test_set.sources(), 1)]
    (job.output / TRANSLATION).write_text("".join(f"{best.text}\n" for best in found), "utf-8")
    repairs = [best.repairs for best in found if best.repairs]
    if repairs:
        job.journal.notice(
            f"Inline codes needed {sum(repairs):,} repairs in {len(repairs):,} lines."
        )
    job.journal.metrics({"lines": len(found), "placeholder_repairs": sum(repairs)})
