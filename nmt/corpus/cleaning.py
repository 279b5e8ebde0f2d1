"""Cleaning a corpus: each row gets a verdict, which is `kept` or the reason to drop it."""

import hashlib
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from nmt.characters import fingerprint
from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.repairs import KINDS, Repairs
from nmt.corpus.sampling import sample_rows
from nmt.corpus.stored import WEIGHT, Row, StoredCorpus, example_line
from nmt.direction import Direction
from nmt.filters import FILTERS
from nmt.filters.base import Check, Sample, Sides
from nmt.parallel import parallel_map
from nmt.settings.cleaning import Cleaning
from nmt.text.placeholders import without_codes

VERDICTS = ("kept", "empty", "excluded", *FILTERS, "duplicates")
"""All verdicts. If several reasons to drop a row apply, the first in this order is recorded."""
_VERDICT_INDEX = {name: code for code, name in enumerate(VERDICTS)}
_SAMPLE_ROWS, _EXAMPLES = 2000, 10


@dataclass(frozen=True)
class _RowChecker:
    """Repairs a row and runs the filters on it. It is pickled for worker processes."""

    sides: Sequence[str]
    checks: dict[str, Check]
    held_out: HeldOutIndex
    repairs: Repairs | None

    def __call__(self, row: Row) -> tuple[int, int, int]:
        """Return the row's index into `VERDICTS`, a bit mask of its repairs, and its hash."""
        written = row[: len(self.sides)]
        repaired, kinds = self.repairs(written) if self.repairs else (written, 0)
        if not all(texts := [*map(_canonical, repaired)]):
            return _VERDICT_INDEX["empty"], 0, 0
        fingerprints = [*map(fingerprint, texts)]
        # Also compare the unrepaired text, which a dev or test set split from this corpus has.
        if self.held_out.matches(self.sides, fingerprints) or (
            kinds and self.held_out.matches(self.sides, map(fingerprint, written))
        ):
            return _VERDICT_INDEX["excluded"], 0, 0
        sides = Sides(texts, [*map(without_codes, texts)], fingerprints)
        for name, drops in self.checks.items():
            if drops(sides):
                return _VERDICT_INDEX[name], 0, 0
        digest = hashlib.blake2b("\n".join(texts).encode(), digest_size=8).digest()
        return 0, kinds, int.from_bytes(digest)


def _canonical(text: str) -> str:
    """Normalise to NFC with plain spaces, so that texts that look the same compare equal."""
    return text if text.isascii() else " ".join(unicodedata.normalize("NFC", text).split())


class Cleaned:
    """The result of cleaning a corpus: a verdict for each row, and counts for the log.

    Rows that share a sentence with a `held_out` set get the verdict `excluded`.
    """

    def __init__(
        self,
        corpus: StoredCorpus,
        languages: Direction,
        settings: Cleaning,
        held_out: Sequence[StoredCorpus] = (),
        processes: int = 1,
    ) -> None:
        self._corpus, sides = corpus, [side for side in corpus.sides if side != WEIGHT]
        rows: list[Sequence[str]] = [
            row[: len(sides)] for row in sample_rows([corpus], _SAMPLE_ROWS, seed=0)
        ]
        self._width, self._repairs = len(sides), None
        if "repairs" not in settings.skip:
            self._repairs = Repairs(rows)
            rows = [texts for texts, _ in map(self._repairs, rows)]
        plain = [t for row in rows if all(t := [without_codes(_canonical(text)) for text in row])]
        sample = Sample([getattr(languages, side) for side in sides], plain)
        checks = {
            name: check
            for name, rule in settings.filters().items()
            if (len(sides) > 1 or not rule.needs_pairs) and (check := rule.check_for(sample))
        }
        self.warnings, self.notes = sample.warnings, sample.notes

        index = HeldOutIndex((found.sides, found) for found in held_out)
        judged = np.fromiter(
            parallel_map(_RowChecker(sides, checks, index, self._repairs), corpus, processes),
            [("verdict", np.uint8), ("repairs", np.uint8), ("hash", np.uint64)],
            len(corpus),
        )
        self.verdicts = judged["verdict"]  # indices into VERDICTS
        applied = ["kept", "empty", "excluded", *checks]
        if "duplicates" not in settings.skip:
            applied.append("duplicates")
            repeated = self.verdicts == 0
            repeated[np.unique(judged["hash"], return_index=True)[1]] = False
            self.verdicts[repeated] = _VERDICT_INDEX["duplicates"]
        totals = np.bincount(self.verdicts, minlength=len(VERDICTS))
        self.counts = {name: int(totals[_VERDICT_INDEX[name]]) for name in applied}
        self._kinds = judged["repairs"][self.verdicts == 0]  # of the kept rows
        self.repaired = {
            kind: count
            for bit, kind in enumerate(KINDS)
            if (count := int(np.count_nonzero(self._kinds & (1 << bit))))
        }

    def kept(self) -> Iterator[Row]:
        """Yield the rows that were kept, with their repairs applied."""
        for row, kinds in zip(compress(self._corpus, self.verdicts == 0), self._kinds, strict=True):
            if kinds and self._repairs:
                row = (*self._repairs(row[: self._width])[0], *row[self._width :])
            yield row

    def samples(self) -> dict[str, list[tuple[int, Row]]]:
        """For each reason, a few random rows that were dropped, with their 1-based row numbers."""
        chosen, rng = np.zeros(len(self._corpus), bool), np.random.default_rng(0)
        for name in self.dropped:
            rows = np.flatnonzero(self.verdicts == _VERDICT_INDEX[name])
            chosen[rng.choice(rows, min(_EXAMPLES, len(rows)), replace=False)] = True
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
        repairs = ", ".join(f"{k.replace('_', ' ')} {n:,}" for k, n in self.repaired.items())
        parts = [kept, losses and f"Dropped: {losses}.", repairs and f"Repaired: {repairs}."]
        return " ".join([*filter(None, parts), *self.notes])

    def sample_text(self, most: int = _EXAMPLES) -> str:
        lines = []
        for name, rows in self.samples().items():
            lines.append(f"{name}: {self.counts[name]:,}")
            lines += [f"  {n}: {example_line(row)}" for n, row in rows[:most]]
        return "\n".join(lines)
