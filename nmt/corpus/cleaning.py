"""Cleaning a corpus: each row gets a verdict, which is `kept` or the reason to drop it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from nmt.characters import fingerprint
from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.sampling import sample_rows
from nmt.corpus.stored import WEIGHT, Row, StoredCorpus
from nmt.direction import Direction
from nmt.filters.base import Check, Sample, Sides
from nmt.parallel import parallel_map
from nmt.settings.cleaning import SKIPPABLE, Cleaning
from nmt.text.placeholders import without_codes

VERDICTS = ("kept", "empty", "excluded", *SKIPPABLE)
"""A row gets the first reason to drop it that applies."""
_CODES = {name: code for code, name in enumerate(VERDICTS)}
_CALIBRATION, _SHOWN = 2000, 10


@dataclass(frozen=True)
class _Judge:
    sides: Sequence[str]
    checks: dict[str, Check]
    held_out: HeldOutIndex

    def __call__(self, row: Row) -> tuple[int, int]:
        """The row's verdict as an index into VERDICTS, and a hash by which to find duplicates."""
        texts = row[: len(self.sides)]
        if not all(texts):
            return _CODES["empty"], 0
        fingerprints = [*map(fingerprint, texts)]
        if self.held_out.matches(self.sides, fingerprints):
            return _CODES["excluded"], 0
        sides = Sides(texts, [*map(without_codes, texts)], fingerprints)
        for name, drops in self.checks.items():
            if drops(sides):
                return _CODES[name], 0
        return 0, int.from_bytes(hashlib.blake2b("\n".join(texts).encode(), digest_size=8).digest())


class Cleaned:
    """A corpus with a verdict on each row. Rows that match `held_out` are dropped too."""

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
        plain = [texts for row in rows if all(texts := [*map(without_codes, row)])]
        sample = Sample([getattr(languages, side) for side in sides], plain)
        checks = {
            name: check
            for name, rule in settings.filters().items()
            if (len(sides) > 1 or not rule.needs_pairs) and (check := rule.check_for(sample))
        }
        self.warnings, self.notes = sample.warnings, sample.notes

        index = HeldOutIndex((found.sides, found) for found in held_out)
        judged = np.fromiter(
            parallel_map(_Judge(sides, checks, index), corpus, processes),
            [("verdict", np.uint8), ("hash", np.uint64)],
            len(corpus),
        )
        self.verdicts = judged["verdict"]  # indices into VERDICTS
        applied = ["kept", "empty", "excluded", *checks]
        if "duplicates" not in settings.skip:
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
        return " ".join([f"{kept} Dropped: {losses}." if losses else kept, *self.notes])

    def sample_text(self, most: int = _SHOWN) -> str:
        lines = []
        for name, rows in self.samples().items():
            lines.append(f"{name}: {self.counts[name]:,}")
            lines += [
                f"  {n}: " + " → ".join(f"{text!r:.200}" for text in row) for n, row in rows[:most]
            ]
        return "\n".join(lines)
