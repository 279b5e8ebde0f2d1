"""The report: one HTML file that needs nothing else."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nmt.report import tables
from nmt.report.comparison import Comparison
from nmt.scoring.table import p_text
from nmt.settings.decoding import HEADINGS

Points = list[tuple[float, float]]

# Scripts without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)\s*")


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    lines: list[tuple[str, Points]]
    """Each after its system."""

    def ticks(self, axis: int) -> list[float]:
        """Round numbers that span the points. Time starts at zero."""
        values = [point[axis] for _, line in self.lines for point in line]
        low, high = min(values) if axis else 0, max(values)
        rough = (high - low) / 4 or abs(high) or 1
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first = math.floor(low / step)
        return [i * step for i in range(first, max(first + 1, math.ceil(high / step)) + 1)]


@dataclass(frozen=True)
class Page:
    title: str
    comparisons: Sequence[Comparison]
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Those that differ, by name and by system."""
    charts: Sequence[Chart] = ()
    cleaning: dict[str, dict[str, float]] = field(default_factory=dict)
    """Counts, by job."""
    pictures: dict[str, list[str]] = field(default_factory=dict)
    """SVG, by system."""
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """Of each job, by stage."""
    alarms: Sequence[str] = ()

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(system for c in self.comparisons for system in c.outputs))

    @property
    def configured(self) -> list[str]:
        """The systems that have settings of their own, which an export has not."""
        return [s for s in self.systems if not any(s in c.originals for c in self.comparisons)]

    def html(self) -> str:
        loader = FileSystemLoader(Path(__file__).parent)
        jinja = Environment(
            loader=loader,
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return jinja.get_template("page.html").render(
            page=self,
            tables=tables,
            headings=HEADINGS,
            marked=_marked,
            direction=_direction,
            duration=_duration,
            p_text=p_text,
        )


def _marked(text: str, other: str) -> list[tuple[str, bool]]:
    """The stretches of `text`, each with whether `other` lacks it."""
    ours, theirs = _WORD.findall(text), _WORD.findall(other)
    changes = SequenceMatcher(
        None, [*map(str.strip, ours)], [*map(str.strip, theirs)]
    ).get_opcodes()
    return [("".join(ours[i:j]), kind != "equal") for kind, i, j, _, _ in changes if j > i]


def _direction(lines: Sequence[str]) -> str:
    """That of most letters. A browser goes by a line's first, which may be in a foreign name."""
    kinds = Counter(map(unicodedata.bidirectional, "".join(lines[:1000])))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _duration(seconds: float) -> str:
    if (whole := round(seconds)) < 60:
        return f"{seconds:.1f} s"
    if whole < 3600:
        return "{} min {:02} s".format(*divmod(whole, 60))
    return "{} h {:02} min".format(*divmod(round(seconds / 60), 60))
