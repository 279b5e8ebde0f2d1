"""Translate a dev or test set."""

import time
from collections import Counter
from collections.abc import Iterator

from nmt.characters import fingerprint
from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.stored import StoredCorpus
from nmt.decoding.calibrating import calibrate
from nmt.decoding.cost import cost_of
from nmt.decoding.translator import Translator
from nmt.hardware import tune_process
from nmt.models.exports import is_export
from nmt.plan.arguments.evaluation import Translate
from nmt.plan.store import FORMAT, MATCHES, write_translation
from nmt.stages.context import Context
from nmt.storage import write_json


def run(job: Context, given: Translate) -> None:
    tune_process(job.threads)
    model, text = given.model, given.test_set
    translator = Translator(
        model.folder,
        device=given.device,
        # A CTranslate2 export computes in the type that its weights were saved in.
        precision="auto" if is_export(model.folder) else given.precision,
        glossary=given.glossary.pairs(text.direction) if given.glossary else None,
        memory=_memory(given),
        **model.languages,
        **given.decoding.options(),
    )
    sources, began = text.sources(), time.perf_counter()
    found = [best for (best,) in translator.nbest(sources, 1)]
    job.journal.metrics(cost_of(model.folder, sources, time.perf_counter() - began))
    write_translation(job.output, (best.text for best in found))
    if given.calibrates:
        calibrate(found, text.references()).save(job.output, translator.languages)
    if given.memory:
        matches = [(m.similarity, m.target) if (m := best.match) else (0, "") for best in found]
        write_json(job.output / MATCHES, {"matches": matches}, FORMAT)
    repairs = [best.repairs for best in found if best.repairs]
    if repairs:
        job.journal.notice(
            f"Inline codes were repaired in {len(repairs):,} of {len(found):,} lines."
        )
    flags = Counter(f"flagged/{flag}" for best in found for flag in best.flags)
    job.journal.metrics({"lines": len(found), "placeholder_repairs": sum(repairs), **flags})


def _memory(given: Translate) -> Iterator[tuple[str, str]]:
    """Yield the memory's pairs, except those that share a sentence with the set to translate."""
    text = given.test_set
    held_out = HeldOutIndex([(text.languages_of_columns(), StoredCorpus(text.folder))])
    for corpus in given.memory:
        languages = corpus.languages_of_columns()
        for row in StoredCorpus(corpus.folder):
            if not held_out.matches(languages, map(fingerprint, row)):
                yield text.direction.arrange((row[0], row[1]), corpus.stored)
