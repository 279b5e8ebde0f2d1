"""Comparisons, and any other table, as Markdown."""

import re
from collections.abc import Iterable, Sequence

from nmt.report.comparison import Comparison, Result
from nmt.report.figures import heading, score_text

_MARKS = {"better": " ▲", "worse": " ▼"}
_LEGEND = (
    "± is the 95% confidence interval over sentences, and sd the spread over seeds. "
    "▲ is better and ▼ worse than the first system, at p < 0.05 after Holm's correction."
)


def markdown(comparisons: Sequence[Comparison]) -> str:
    """A table for each comparison with its signatures, and one legend for all."""
    blocks = []
    for comparison in comparisons:
        header = [comparison.name, *map(heading, comparison.metrics)]
        cells = comparison.grid.map(_cell, na_action="ignore").fillna("")
        notes = [comparison.zero_shot_note, comparison.low_bleu_note, *comparison.signatures]
        blocks += [markdown_table([header, *cells.itertuples()]), bullets(filter(None, notes))]
    has_exports = any(comparison.originals for comparison in comparisons)
    legend = f"{_LEGEND} An export is compared with its original." if has_exports else _LEGEND
    return "\n\n".join([*blocks, escaped(legend)]) + "\n"


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    """Format rows as a Markdown table, with the first row as its header."""
    lines = [f"| {' | '.join(escaped(str(cell)) for cell in row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def _cell(result: Result) -> str:
    estimate, metric = result.estimate, result.metric
    spread = "" if estimate.spread is None else f" (sd {score_text(estimate.spread, metric)})"
    score = f"{score_text(estimate.mean, metric)} ± {score_text(estimate.margin, metric)}"
    return f"{score}{spread}{_MARKS.get(result.verdict, '')}"
