"""Clean a training corpus: drop faulty lines, and lines that are also in a dev or test set."""

from nmt.corpus.cleaning import Cleaned
from nmt.corpus.stored import StoredCorpus
from nmt.errors import UserError
from nmt.plan.arguments.text import Clean
from nmt.plan.store import DROPPED
from nmt.stages.context import Context


def run(job: Context, given: Clean) -> None:
    raw, held_out = StoredCorpus(given.corpus), [*map(StoredCorpus, given.exclude)]
    cleaned = Cleaned(raw, given.languages, given.cleaning, held_out, job.threads)
    repaired = {f"repaired_{kind}": count for kind, count in cleaned.repaired.items()}
    job.journal.metrics({"lines": len(raw), **cleaned.counts, **repaired})
    if cleaned.dropped:
        job.journal.artifact(DROPPED, cleaned.sample_text())
    if cleaned.dropped or repaired or cleaned.notes:
        job.journal.notice(cleaned.summary())
    for warning in cleaned.warnings:
        job.journal.alarm(warning)

    advice = (
        "`nmt inspect` shows what each filter drops, and `cleaning.skip` turns a filter off. "
        "Lines counted as excluded are also in a dev or test set: use other text for that set, "
        "or leave it out of `data.exclude`."
    )
    if not cleaned.counts["kept"]:
        raise UserError(f"Cleaning dropped every line of this corpus. {cleaned.summary()} {advice}")
    if cleaned.counts["kept"] < len(raw) / 2:
        job.journal.alarm(
            f"WARNING: cleaning dropped most of this corpus. {cleaned.summary()} {advice}"
        )
    StoredCorpus.write(job.output, raw.sides, cleaned.kept())
