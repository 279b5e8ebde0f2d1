"""Split a dev or test set off the training corpora. `clean` later removes it from them."""

from collections.abc import Iterable, Sequence
from itertools import chain

from nmt.characters import fingerprint
from nmt.corpus.formats.units import Unit
from nmt.corpus.split import DOCUMENTS, held_out_documents, held_out_sources
from nmt.corpus.stored import Row, StoredCorpus
from nmt.corpus.storing import store_units
from nmt.errors import UserError
from nmt.plan.arguments.text import Split
from nmt.settings.data import DEV
from nmt.stages.context import Context

_PAIRS_PER_HELD_OUT, _MAX_HELD_OUT = 20, 2000


def run(job: Context, given: Split) -> None:
    """Shuffle the sources by the seed. The dev set takes the first, and the test set the next."""
    stored = [StoredCorpus(folder) for folder in given.corpora]
    pairs = sum(map(len, stored))
    auto = min(_MAX_HELD_OUT, max(1, pairs // _PAIRS_PER_HELD_OUT))
    dev, test = given.dev or auto, given.test or auto
    if any((folder / DOCUMENTS).exists() for folder in given.corpora):
        units = _by_document(job, given, dev, test)
    else:
        start, size = (0, dev) if given.part == DEV else (dev, test)
        units = _by_source(stored, start, size, given.seed)
    store_units(job.output, units)
    references = sum(len(unit.targets) for unit in units)
    job.journal.notice(
        f"Held out {len(units):,} sources with {references:,} references, of {pairs:,} pairs."
    )
    job.journal.metrics({"lines": len(units), "references": references})


def _by_source(corpora: Sequence[Iterable[Row]], start: int, size: int, seed: int) -> list[Unit]:
    units = held_out_sources(corpora, 2 * (start + size), seed)
    if len(units) < 2 * (start + size):
        raise UserError(
            f"The training data has {len(units):,} distinct sources, too few to hold out "
            f"{start + size:,}: at least half must be left to train on. Lower `data.split.dev` and "
            "`data.split.test`, or give `data.dev`."
        )
    return units[start : start + size]


def _by_document(job: Context, given: Split, dev: int, test: int) -> list[Unit]:
    """Hold out whole documents, or else single sentences if there are too few documents.

    A document's sentences share its topic and terms, so training on some of them would inflate the
    scores on the others.
    """
    units: list[Unit] = []
    for size in [dev] if given.part == DEV else [dev, test]:
        taken = {fingerprint(unit.source) for unit in units}
        whole = held_out_documents(given.corpora, size, given.seed, taken)
        rows = chain.from_iterable(map(StoredCorpus, given.corpora))
        rest = (row for row in rows if fingerprint(row[0]) not in taken)
        units = whole or _by_source([rest], 0, size, given.seed)
    if not whole:
        job.journal.alarm(
            f"WARNING: there are too few documents to hold whole ones out, so the {given.part} set "
            "consists of single sentences from the training documents, and its scores will be too "
            f"high. Add documents, or give `data.{given.part}`."
        )
    return units
