"""What `nmt inspect` prints: a corpus's first rows, its lengths, and what cleaning drops."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from nmt.corpus.cleaning import Cleaned
from nmt.corpus.formats.units import Request
from nmt.corpus.stored import StoredCorpus, example_line
from nmt.direction import Direction
from nmt.settings.cleaning import Cleaning

_SHOWN = 3


def overview(corpus: StoredCorpus, request: Request, processes: int) -> Iterator[str]:
    yield f"{len(corpus):,} {'pairs' if len(corpus.sides) > 1 else 'lines'}, starting with:"
    for row in islice(corpus, _SHOWN):
        yield f"  {example_line(row)}"
    if not len(corpus):
        return

    yield f"\n{'':24}{'total':>14}{'mean':>8}{'min':>8}{'median':>8}{'99%':>8}{'max':>8}"
    for column, side in enumerate(corpus.sides):
        sizes = ((len(line.split()), len(line)) for line in corpus.column(column))
        counts = np.fromiter(sizes, (np.uint32, 2), len(corpus))
        for unit, lengths in zip(("words", "characters"), counts.T, strict=True):
            spread = "".join(f"{n:8,.0f}" for n in np.percentile(lengths, [0, 50, 99, 100]))
            name = f"{getattr(request, side):.12} {unit}"
            yield f"{name:24}{lengths.sum():14,}{lengths.mean():8.1f}{spread}"

    languages = Direction(request.source or "", request.target or "")
    cleaned = Cleaned(corpus, languages, Cleaning(), processes=processes)
    yield f"\nWith the default cleaning: {cleaned.summary()}"
    yield from cleaned.sample_text(_SHOWN).splitlines()
    yield from cleaned.warnings
