"""The interface of a cleaning filter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from nmt.settings.section import Section


class Sides(NamedTuple):
    """The row that a filter tests: the two sides of a pair, or one monolingual line.

    Each field has one string per side. No string in `texts` is empty.
    """

    texts: Sequence[str]
    plain: Sequence[str]
    """The texts without inline codes such as `<b>` and `%s`."""
    fingerprints: Sequence[str]
    """The texts without case, punctuation and spacing, for comparing them loosely."""


@dataclass
class Sample:
    """Random rows of the corpus, without inline codes, from which a filter can calibrate itself."""

    languages: Sequence[str]
    rows: Sequence[Sequence[str]]
    warnings: list[str] = field(default_factory=list)
    """A filter may append warnings here. They are shown again under the final scores."""
    notes: list[str] = field(default_factory=list)
    """A filter may append notes here. They are added to the cleaning summary in the log."""


Check = Callable[[Sides], bool]
"""Returns True to drop a row. It is pickled for worker processes, so it cannot be a lambda."""


class Filter(Section):
    """A rule that keeps or drops each pair or line. A subclass defines `drops` or `check_for`.

    A filter's fields become settings of `cleaning`, and its docstring becomes its entry in the
    configuration reference. A filter is disabled while any of its settings is None, and a new
    filter should default to that. Enabling one by default changes existing results, so it requires
    raising `Clean.revision`.
    """

    needs_pairs: ClassVar[bool] = False
    """Whether the filter compares the two sides, and so is skipped for monolingual text."""

    def drops(self, sides: Sides) -> bool:
        """Whether to drop the row. Define this if the filter needs no calibration on the corpus."""
        raise NotImplementedError

    def check_for(self, sample: Sample) -> Check | None:
        """Return the check to run on one corpus, or None to skip the filter for that corpus.

        Override this to calibrate the filter on `sample`.
        """
        return self.drops
