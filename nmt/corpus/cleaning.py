"""Deciding which rows of a corpus stay, from a verdict and a hash of each."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from nmt.corpus.characters import fingerprint
from nmt.corpus.filters import Filters
from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.sampling import sample_rows
from nmt.corpus.stored import WEIGHT, Row, StoredCorpus
from nmt.direction import Direction
from nmt.parallel import parallel_map
from nmt.settings.cleaning import FILTERS, Cleaning
from nmt.text.placeholders import without_codes

VERDICTS = ("kept", "empty", "excluded", *FILTERS)
"""A row gets the first that applies."""
_CODES = {name: code for code, name in enumerate(VERDICTS)}
_CALIBRATION, _SHOWN = 2000, 10


@dataclass(frozen=True)
class _Judge:
    sides: Sequence[str]
    filters: Filters
    held_out: HeldOutIndex

    def __call__(self, row: Row) -> tuple[int, int]:
        """The code of its verdict, and a hash by which to find duplicates."""
        texts = row[: len(self.sides)]
        if not all(texts):
            return _CODES["empty"], 0
        fingerprints = [*map(fingerprint, texts)]
        if self.held_out.matches(self.sides, fingerprints):
            return _CODES["excluded"], 0
        if fault := self.filters.first_fault(texts, fingerprints):
            return _CODES[fault], 0
        return 0, int.from_bytes(hashlib.blake2b("\n".join(texts).encode(), digest_size=8).digest())


class Cleaned:
    def __init__(
        self,
        corpus: StoredCorpus,
        languages: Direction,
        settings: Cleaning,
        held_out: Sequence[StoredCorpus] = (),
        processes: int = 1,
    ) -> None:
        self._corpus, sides = corpus, [side for side in corpus.sides if side != WEIGHT]
        rows = (row[: len(sides)] for row in sample_rows([corpus], _CALIBRATION, seed=0))
        sample = [texts for row in rows if all(texts := [*map(without_codes, row)])]
        filters = Filters(settings, [getattr(languages, side) for side in sides], sample)
        self.warnings, self.unchecked = filters.warnings, filters.unchecked

        index = HeldOutIndex((found.sides, found) for found in held_out)
        judged = np.fromiter(
            parallel_map(_Judge(sides, filters, index), corpus, processes),
            [("verdict", np.uint8), ("hash", np.uint64)],
            len(corpus),
        )
        self.verdicts = judged["verdict"]  # indices into VERDICTS
        applied = ["kept", "empty", "excluded", *filters.names]
        if "duplicates" in settings.filters:
            applied.append("duplicates")
            repeated = self.verdicts == 0
            repeated[np.unique(judged["hash"], return_index=True)[1]] = False
            self.verdicts[repeated] = _CODES["duplicates"]
        totals = np.bincount(self.verdicts, minlength=len(VERDICTS))
        self.counts = {name: int(totals[_CODES[name]]) for name in applied}

    def kept(self) -> Iterator[Row]:
        return compress(self._corpus, self.verdicts == 0)

    def samples(self) -> dict[str, list[tuple[int, Row]]]:
        """A few of the rows that each filter dropped, with their numbers from 1."""
        chosen, rng = np.zeros(len(self._corpus), bool), np.random.default_rng(0)
        for name in self.dropped:
            rows = np.flatnonzero(self.verdicts == _CODES[name])
            chosen[rng.choice(rows, min(_SHOWN, len(rows)), replace=False)] = True
        samples: dict[str, list[tuple[int, Row]]] = {name: [] for name in self.dropped}
        for index, row in zip(np.flatnonzero(chosen), compress(self._corpus, chosen), strict=False):
            samples[VERDICTS[self.verdicts[index]]].append((int(index) + 1, row))
        return samples

    @property
    def dropped(self) -> dict[str, int]:
        return {name: count for name, count in self.counts.items() if count and name != "kept"}

    def summary(self) -> str:
        losses = ", ".join(f"{name} {count:,}" for name, count in self.dropped.items())
        kept = f"Kept {self.counts['kept']:,} of {len(self._corpus):,} lines."
        unknown = (f"The language filter does not know {code!r}." for code in self.unchecked)
        return " ".join([f"{kept} Dropped: {losses}." if losses else kept, *unknown])

    def sample_text(self, most: int = _SHOWN) -> str:
        lines = []
        for name, rows in self.samples().items():
            lines.append(f"{name}: {self.counts[name]:,}")
            lines += [
                f"  {n}: " + " → ".join(f"{text!r:.200}" for text in row) for n, row in rows[:most]
            ]
        return "\n".join(lines)
