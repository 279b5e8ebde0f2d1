"""Rendering the report as one self-contained HTML file."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from itertools import islice
from typing import Any, TypeVar

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from nmt.languages import language_of
from nmt.report import figures
from nmt.report.charts import Chart
from nmt.report.cleaning import CleaningResult
from nmt.report.comparison import Comparison
from nmt.report.latex import latex
from nmt.report.markdown import markdown
from nmt.report.means import means_over_directions
from nmt.report.sentences import Changes, marked, writing_direction
from nmt.tracking.journal import Record
from nmt.tracking.pictures import attention_picture

# Byte budgets for the long parts of the page. All systems share them, so the page's size is
# bounded.
_SENTENCE_BYTES, _PICTURE_BYTES, _EXAMPLE_BYTES = 2_400_000, 1_000_000, 200_000
_MAX_SENTENCES, _MAX_PICTURES = 50, 3

Key = TypeVar("Key")


@dataclass(frozen=True)
class Page:
    title: str
    comparisons: Sequence[Comparison]
    finished: date | None = None
    """The day on which the last job ended. If None, the page shows the day it was written."""
    lost_journals: int = 0
    """The number of jobs whose journal is missing or cut short."""
    alarms: Sequence[str] = ()
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)
    charts: Sequence[Chart] = ()
    cleanings: Sequence[CleaningResult] = ()
    samples: dict[str, list[Record]] = field(default_factory=dict)
    """Translations of dev sentences with their attention, by system."""
    jobs: dict[str, int] = field(default_factory=dict)
    """The number of jobs, by stage."""
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """The running times of the jobs by stage, where they are known."""

    @cached_property
    def numbers(self) -> dict[str, int]:
        """A number for each system, which sets its colour and symbol. Exports come last."""
        systems = [system for c in self.comparisons for system in c.outputs]
        exports = {system for c in self.comparisons for system in c.originals}
        ordered = sorted(dict.fromkeys(systems), key=exports.__contains__)
        return {system: number for number, system in enumerate(ordered)}

    @cached_property
    def changes(self) -> list[Changes]:
        return [
            Changes(comparison, system)
            for comparison in self.comparisons
            for system in sorted(comparison.outputs, key=comparison.originals.__contains__)[1:]
        ]

    def html(self) -> str:
        jinja = Environment(
            loader=PackageLoader("nmt.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        jinja.globals.update(
            page=self, figures=figures, writing_direction=writing_direction, marked=marked
        )
        rows: Any = jinja.get_template("rows.html").module
        return jinja.get_template("page.html").render(
            today=date.today(),
            languages=_languages,
            markdown=markdown(self.comparisons),
            means=means_over_directions(self.comparisons),
            latex=latex(self.comparisons),
            sentences=_within(_SENTENCE_BYTES, dict(self._sentences(rows.sentence))),
            examples=_within(_EXAMPLE_BYTES, dict(self._examples(rows.example))),
            pictures=_within(_PICTURE_BYTES, dict(self._pictures())),
        )

    def _sentences(self, row: Any) -> Iterator[tuple[tuple[int, bool], Iterator[str]]]:
        ways = {
            c.name: (writing_direction(c.sources), writing_direction(c.references))
            for c in self.comparisons
        }
        for number, changes in enumerate(self.changes):
            comparison = changes.comparison
            as_row = partial(row, changes, any(comparison.sources), ways[comparison.name])
            for gained in (True, False):
                largest = islice(changes.sentences(gained), _MAX_SENTENCES)
                yield (number, gained), map(as_row, largest)

    def _examples(self, row: Any) -> Iterator[tuple[tuple[int, str], Iterator[str]]]:
        for number, cleaning in enumerate(self.cleanings):
            for reason, examples in cleaning.examples.items():
                yield (number, reason), map(partial(row, reason), examples)

    def _pictures(self) -> Iterator[tuple[str, Iterator[str]]]:
        for system, samples in self.samples.items():
            pictures = map(attention_picture, samples[:_MAX_PICTURES])
            yield system, (b64encode(svg.encode()).decode() for svg in pictures)


def _within(budget: int, lists: dict[Key, Iterator[str]]) -> dict[Key, list[str]]:
    """Shorten the lists so that together they fit into `budget` bytes.

    Items are taken in rounds, one from each list. The first round is kept even if it is too large.
    """
    taken: dict[Key, list[str]] = {key: [] for key in lists}
    while items := {key: item for key, rest in lists.items() if (item := next(rest, None))}:
        budget -= sum(len(item.encode()) for item in items.values())
        if budget < 0 and any(taken.values()):
            break
        for key, item in items.items():
            taken[key].append(item)
    return taken


def _languages(comparison: Comparison) -> str:
    """Format the language pair, as in "English (en) → German (de)"."""
    source, target = (
        f"{language.display_name()} ({code})" if (language := language_of(code)) else code
        for code in comparison.languages
    )
    return f"{source} → {target}" if source else target and f"Into {target}"
