"""Hold a dev or a test set out of the training corpora. `clean` then removes it from them."""

from nmt.corpus.reading import as_references
from nmt.corpus.split import first_sources
from nmt.corpus.stored import StoredCorpus
from nmt.errors import UserError
from nmt.plan.arguments.text import Split
from nmt.settings.data import DEV
from nmt.stages.context import Context

_PAIRS_FOR_EACH, _MOST = 20, 2000


def run(job: Context, given: Split) -> None:
    """Dev takes the first sources of a seeded order, and test the next."""
    stored = [StoredCorpus(folder) for folder in given.corpora]
    pairs = sum(map(len, stored))
    auto = min(_MOST, max(1, pairs // _PAIRS_FOR_EACH))
    dev, test = given.dev or auto, given.test or auto
    start, size = (0, dev) if given.part == DEV else (dev, test)
    units = first_sources(stored, 2 * (start + size), given.seed)
    if len(units) < 2 * (start + size):
        raise UserError(
            f"The training data has {len(units):,} distinct sources, too few to hold out "
            f"{start + size:,}. Lower `data.split.dev` and `data.split.test`, or give `data.dev`."
        )
    units = units[start : start + size]
    rows = [(unit.source, *texts) for unit, texts in zip(units, as_references(units), strict=True)]
    StoredCorpus.write(job.output, ["source", *["target"] * (len(rows[0]) - 1)], rows)
    references = sum(len(unit.targets) for unit in units)
    job.journal.notice(
        f"Held out {size:,} sources with {references:,} references, of {pairs:,} pairs."
    )
    job.journal.metrics({"lines": size, "references": references})
