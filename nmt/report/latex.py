"""Comparisons as LaTeX tables, which need no package but booktabs."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import pandas as pd

from nmt.report.comparison import Comparison, Result
from nmt.report.figures import heading, score_text

_ESCAPES = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",  # after a row's \\, LaTeX would parse `[` and `*` as its options
    "*": "{*}",
}
_MARKS = {"better": r"\,$\uparrow$", "worse": r"\,$\downarrow$"}
# Widths in points
_COLUMN = 219  # of a two-column paper
_PAGE = 345  # the text of a one-column paper
_CHARACTER, _GAP = 4.7, 12  # in a \small table


def latex(comparisons: Sequence[Comparison]) -> str:
    """A float for each comparison, labelled `tab:` and the name of its test set."""
    floats = [r"% These tables need \usepackage{booktabs} in the preamble."]
    labels: set[str] = set()
    for number, comparison in enumerate(comparisons, 1):
        label = "-".join(re.findall("[A-Za-z0-9]+", comparison.name))
        while not label or label in labels:
            label = f"{label or 'scores'}-{number}"
        labels.add(label)
        floats.append("\n".join(_float(comparison, f"tab:{label}")))
    return "\n\n".join(floats) + "\n"


def _float(comparison: Comparison, label: str) -> Iterator[str]:
    """Yield the lines of one table float.

    A table too wide for one column of a paper spans both. If it is also too wide for the page, its
    metrics are divided among several tabulars.
    """
    grid = comparison.grid
    kind = "table" if _width(grid) <= _COLUMN else "table*"
    yield rf"\begin{{{kind}}}"
    yield r"\centering\small"
    parts: list[list[str]] = [[]]
    for metric in comparison.metrics:
        if parts[-1] and _width(grid[[*parts[-1], metric]]) > _PAGE:
            parts.append([])
        parts[-1].append(metric)
    for metrics in parts:
        yield from _tabular(grid[metrics])
        yield r"\par\smallskip"
    yield r"{\scriptsize"
    for signature in map(_escaped, comparison.signatures):
        # A signature has no spaces, so it would run out of the column without places to break.
        yield re.sub(r"\\textbar{}|/", r"\g<0>\\allowbreak{}", signature) + r"\par"
    yield "}"
    yield rf"\caption{{{_caption(comparison)}}}"
    yield rf"\label{{{label}}}"
    yield rf"\end{{{kind}}}"


def _tabular(grid: pd.DataFrame) -> Iterator[str]:
    """The lines of one tabular. Scores get a right-aligned column, which aligns decimal points."""
    yield r"\begin{tabular}{@{}l" + r" r@{\,}l" * len(grid.columns) + "@{}}"
    yield r"\toprule"
    names = (rf"\multicolumn{{2}}{{c}}{{{_escaped(heading(metric))}}}" for metric in grid.columns)
    yield " & ".join(["System", *names]) + r" \\"
    yield r"\midrule"
    columns = [_cells(results) for _, results in grid.items()]
    for system, *cells in zip(grid.index, *columns, strict=True):
        yield " & ".join([_escaped(system), *cells]) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _cells(results: pd.Series) -> Iterator[str]:
    """Yield two cells for each system: its score, and its confidence interval and sd over seeds.

    The figures in the second cell are padded with invisible digits, so that they line up.
    """
    figures = zip_longest(*map(_figures, results.dropna()), fillvalue="")
    widths = [max(map(len, column)) for column in figures]
    for result in results:
        if result is None:
            yield "&"
            continue
        mean, *others = _figures(result)
        margin, *spread = (
            r"\phantom{0}" * (width - len(figure)) + figure
            for figure, width in zip(others, widths[1:], strict=False)
        )
        parts = [rf"$\pm$\,{margin}", *(f"({figure})" for figure in spread)]
        yield f"${mean}$ & {' '.join(parts)}{_MARKS.get(result.verdict, '')}"


def _figures(result: Result) -> list[str]:
    figures = result.estimate.mean, result.estimate.margin, result.estimate.spread
    return [score_text(figure, result.metric) for figure in figures if figure is not None]


def _width(grid: pd.DataFrame) -> float:
    """Estimate a table's width in points, from the longest text in each column."""
    characters = max(map(len, ["System", *grid.index]))
    for metric, results in grid.items():
        cells = ("±".join(_figures(result)) for result in results.dropna())
        characters += max(len(heading(metric)), *map(len, cells)) + 2  # for an arrow
    return characters * _CHARACTER + len(grid.columns) * _GAP


def _caption(comparison: Comparison) -> str:
    has_seeds = any(result.estimate.spread is not None for result in comparison.results)
    parts = [
        rf"Scores on {_escaped(comparison.name)} ({len(comparison.references):,} sentences), "
        r"with 95\% confidence intervals."
    ]
    if comparison.zero_shot:
        parts.append(_escaped(comparison.zero_shot_note))
    if has_seeds:
        parts.append("In brackets: the standard deviation over seeds.")
    if len(comparison.outputs) > 1:
        parts.append(
            r"$\uparrow$ is better and $\downarrow$ worse than the first system "
            "($p < 0.05$ after Holm's correction)."
        )
        if comparison.originals:
            parts.append("An export is compared with its original.")
    return " ".join(parts)


def _escaped(text: str) -> str:
    plain = "".join(_ESCAPES.get(c, c) for c in " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", plain)  # two hyphens would become a dash
