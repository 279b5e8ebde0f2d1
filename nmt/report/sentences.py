"""Finding the sentences whose scores improved or worsened most between two systems."""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nmt.metrics import LOWER_IS_BETTER
from nmt.report.comparison import Comparison, Output
from nmt.scoring.scorer import score_of

# Scripts without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)\s*")


@dataclass(frozen=True)
class Sentence:
    line: int
    change: float
    source: str
    reference: str
    before: str
    after: str


@dataclass(frozen=True)
class Changes:
    """A sentence-level comparison of a system with its baseline, using the first seed of each."""

    comparison: Comparison
    system: str

    @property
    def other(self) -> str:
        return self.comparison.against(self.system)

    @cached_property
    def metric(self) -> str | None:
        """The metric that ranks the sentences. None if no metric has the same signature for both.

        chrF is preferred, because BLEU is noisy on a single sentence.
        """
        before, after = (output.signatures for output in self._outputs)
        shared = (m for m in ("chrf", *self.comparison.metrics) if m in before)
        return next((m for m in shared if before[m] == after.get(m)), None)

    @property
    def differing(self) -> int:
        """The number of sentences that the two translate differently."""
        before, after = self._outputs
        return sum(map(operator.ne, before.lines, after.lines))

    def ranked(self, gained: bool) -> list[int]:
        """The indices of the sentences that improved (`gained`) or worsened, most changed first."""
        sizes = -self._changes if (self.metric in LOWER_IS_BETTER) == gained else self._changes
        return np.argsort(-sizes, kind="stable")[: (sizes > 0).sum()].tolist()

    def sentences(self, gained: bool) -> Iterator[Sentence]:
        comparison, (before, after) = self.comparison, self._outputs
        for i in self.ranked(gained):
            texts = comparison.sources[i], comparison.references[i], before.lines[i], after.lines[i]
            yield Sentence(i + 1, self._changes[i], *texts)

    @property
    def _outputs(self) -> tuple[Output, Output]:
        return self.comparison.outputs[self.other][0], self.comparison.outputs[self.system][0]

    @cached_property
    def _changes(self) -> NDArray[np.float64]:
        if not (metric := self.metric):
            return np.zeros(0)
        pairs = zip(*(output.statistics[metric] for output in self._outputs), strict=True)
        return np.array([score_of(metric, new) - score_of(metric, old) for old, new in pairs])


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    """Split `text` into spans for a word diff, each with whether it is missing from `other`."""
    ours, theirs = _WORD.findall(text), _WORD.findall(other)
    matcher = SequenceMatcher(None, [*map(str.strip, ours)], [*map(str.strip, theirs)])
    stretches = matcher.get_opcodes()
    return [("".join(ours[i:j]), kind != "equal") for kind, i, j, _, _ in stretches if j > i]


def writing_direction(lines: Sequence[str]) -> str:
    """Return `rtl` or `ltr`, whichever most letters of the lines have.

    A browser would go by the first letter, which misleads it if an Arabic line starts with a Latin
    name, for example.
    """
    kinds = Counter(map(unicodedata.bidirectional, "".join(lines[:1000])))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"
