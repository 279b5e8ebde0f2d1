"""Formatting metric names, scores, p-values, counts and durations for display."""

from nmt.metrics import HEADINGS
from nmt.scoring.table import COPY, TERM_USE, WITHOUT_CODES

UNKNOWN = "unknown"
"""Shown for a figure whose journal is missing or cut short."""
_HEADINGS = {
    TERM_USE: "terms used",
    WITHOUT_CODES: "BLEU without codes",
    COPY: "BLEU of the source",
}


def heading(metric: str) -> str:
    return (HEADINGS | _HEADINGS).get(metric, metric)


def score_text(score: float, metric: str, sign: str = "") -> str:
    """Format a score with two decimals. External metrics, often between 0 and 1, get four."""
    return f"{score:{sign}.{2 if metric in HEADINGS | _HEADINGS else 4}f}"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def count_text(count: int | None) -> str:
    return UNKNOWN if count is None else f"{count:,}"


def duration_text(seconds: float) -> str:
    if seconds < 0.05:
        return "< 0.1 s"
    if (whole := round(seconds)) < 60:
        return f"{seconds:.1f} s"
    if whole < 3600:
        return "{} min {:02} s".format(*divmod(whole, 60))
    return "{} h {:02} min".format(*divmod(round(seconds / 60), 60))
