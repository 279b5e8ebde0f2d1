"""Translate a test set."""

from pathlib import Path

from nmt.corpus.stored import StoredCorpus
from nmt.decoding.translator import Translator
from nmt.hardware import tune_process
from nmt.models.ctranslate2 import is_export
from nmt.plan.store import TRANSLATION
from nmt.settings.decoding import Decoding
from nmt.stages.context import Context


def run(
    job: Context,
    model: Path,
    test_set: Path,
    reverse: bool,
    decoding: Decoding,
    device: str,
    precision: str = "auto",
) -> None:
    tune_process(job.threads)
    if is_export(model):  # which computes in the type of its weights
        precision = "auto"
    translator = Translator(model, device=device, precision=precision, **decoding.model_dump())
    found = [best for (best,) in translator.nbest(StoredCorpus(test_set).sources(reverse), 1)]
    (job.output / TRANSLATION).write_text("".join(f"{best.text}\n" for best in found), "utf-8")
    repairs = [best.repairs for best in found if best.repairs]
    if repairs:
        job.journal.notice(
            f"Inline codes needed {sum(repairs):,} repairs in {len(repairs):,} lines."
        )
    job.journal.metrics({"lines": len(found), "placeholder_repairs": sum(repairs)})
