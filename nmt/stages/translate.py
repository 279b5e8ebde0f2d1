"""Translate a test set with the selected model."""

from pathlib import Path

from nmt.corpus.stored import StoredCorpus
from nmt.decoding.translator import Translator
from nmt.hardware import tune_process
from nmt.stages.context import MODEL, TRANSLATION, Context


def run(
    job: Context,
    selection: Path,
    test_set: Path,
    reverse: bool,
    device: str,
    batch_tokens: int | None,
) -> None:
    tune_process(job.threads)
    translator = Translator(selection / MODEL, device=device, batch_tokens=batch_tokens)
    lines = translator.translate(StoredCorpus(test_set).sources(reverse))
    (job.output / TRANSLATION).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    job.journal.metrics({"lines": len(lines)})
