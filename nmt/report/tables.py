"""The verdicts as plain values, Markdown and LaTeX."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from nmt.report.comparison import Comparison, Result
from nmt.settings.decoding import HEADINGS

_MARKS = {"better": "▲", "worse": "▼"}
_LATEX = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "▲": r"$\uparrow$",
    "▼": r"$\downarrow$",
}
LEGEND = (
    "± is the 95% confidence interval over sentences, and sd the spread over seeds. "
    "▲ is better and ▼ worse than the first system, at p < 0.05 after Holm's correction."
)


def as_record(result: Result) -> dict[str, Any]:
    estimate, contrast = result.estimate, result.contrast
    return {
        "test_set": result.test_set,
        "system": result.system,
        "metric": result.metric,
        "seeds": len(estimate.scores),
        "score": estimate.mean,
        "ci": estimate.margin,
        "sd": estimate.spread,
        "difference": contrast and contrast.difference,
        "p_value": contrast and contrast.p_sacrebleu,
        "p_sentences": contrast and contrast.p_sentences,
        "p_seeds": contrast and contrast.p_seeds,
        "p_corrected": contrast and contrast.p_corrected,
        "verdict": result.verdict,
        "signature": result.signature,
    }


def legend(comparisons: Sequence[Comparison]) -> str:
    has_exports = any(comparison.originals for comparison in comparisons)
    return f"{LEGEND} An export is compared with its original." if has_exports else LEGEND


def decimals(metric: str) -> int:
    """A command's scores often lie between 0 and 1."""
    return 2 if metric in HEADINGS else 4


def cells(comparison: Comparison) -> list[list[str]]:
    """A header, and a row for each system."""
    results, metrics = {(r.system, r.metric): r for r in comparison.results}, comparison.metrics
    rows = [
        [s, *(_cell(results[s, m]) if (s, m) in results else "" for m in metrics)]
        for s in comparison.outputs
    ]
    return [[comparison.name, *(HEADINGS.get(m, m) for m in metrics)], *rows]


def signatures(comparison: Comparison) -> list[str]:
    return list(
        dict.fromkeys(
            f"{HEADINGS.get(r.metric, r.metric)}: {r.signature}" for r in comparison.results
        )
    )


def markdown(comparisons: Sequence[Comparison]) -> str:
    def blocks(comparison: Comparison) -> Iterator[str]:
        yield markdown_table(cells(comparison))
        yield "\n".join(f"- {as_markdown(line)}" for line in signatures(comparison))

    note = as_markdown(legend(comparisons))
    return "\n\n".join([*(b for c in comparisons for b in blocks(c)), note]) + "\n"


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(as_markdown(str(cell)) for cell in row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def as_markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def latex(comparisons: Sequence[Comparison]) -> str:
    """It needs the booktabs package."""

    def escaped(text: str) -> str:
        return "".join(_LATEX.get(c, c) for c in " ".join(text.split()))

    def table(comparison: Comparison) -> str:
        header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in cells(comparison))
        begin = rf"\begin{{tabular}}{{l{'l' * len(comparison.metrics)}}}"
        notes = " ".join([legend([comparison]), *signatures(comparison)])
        caption = rf"\caption{{{escaped(notes)}}}"
        body = [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        return "\n".join([r"\begin{table}", r"\centering", *body, caption, r"\end{table}", ""])

    return "\n".join(map(table, comparisons))


def _cell(result: Result) -> str:
    estimate, digits = result.estimate, decimals(result.metric)
    spread = "" if estimate.spread is None else f" (sd {estimate.spread:.{digits}f})"
    score = f"{estimate.mean:.{digits}f} ± {estimate.margin:.{digits}f}"
    return f"{score}{spread} {_MARKS.get(result.verdict, '')}".strip()
