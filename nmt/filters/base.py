"""The interface of a cleaning filter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from nmt.settings.section import Section


class Sides(NamedTuple):
    """The two sides of a pair, or one monolingual line, in three forms. No side is empty."""

    texts: Sequence[str]
    plain: Sequence[str]
    """Without inline codes such as `<b>` and `%s`."""
    fingerprints: Sequence[str]
    """Without case, punctuation and spacing."""


@dataclass
class Sample:
    """Random rows of the corpus to clean, without inline codes, and the language of each side."""

    languages: Sequence[str]
    rows: Sequence[Sequence[str]]
    warnings: list[str] = field(default_factory=list)
    """A filter may add to these. They are repeated under the final scores."""
    notes: list[str] = field(default_factory=list)
    """A filter may add to these. They end the summary in the log."""


Check = Callable[[Sides], bool]
"""Whether to drop a row. It is pickled for worker processes, so it cannot be a lambda."""


class Filter(Section):
    """A rule that judges each pair or line on its own. A subclass defines `drops` or `check_for`.

    Its fields become settings of `cleaning`, and its docstring is its entry in
    `nmt settings`. It is off while one of its settings is None. A new filter should start
    that way. One that is on by default changes existing results, so `Clean.revision` must rise.
    """

    needs_pairs: ClassVar[bool] = False
    """Whether it compares the two sides, and so does not apply to monolingual text."""

    def drops(self, sides: Sides) -> bool:
        """Whether to drop the row, for a filter that treats all corpora alike."""
        raise NotImplementedError

    def check_for(self, sample: Sample) -> Check | None:
        """The check for one corpus, which may adapt to it. None if the filter does not apply."""
        return self.drops
