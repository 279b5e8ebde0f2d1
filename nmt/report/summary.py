"""The scores and verdicts as plain text, for the terminal."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from nmt.report.comparison import Comparison
from nmt.report.figures import heading, p_text, score_text
from nmt.report.means import means_over_directions
from nmt.scoring.table import EXPORTED, OVERLAP, SELECTED, START

_UNLIMITED = 10_000  # characters in a line, so that no cell is wrapped or cut


def summary(scores: pd.DataFrame, comparison: pd.DataFrame, sets: Sequence[Comparison] = ()) -> str:
    """What a run prints at its end, from the tables of `scores.tsv` and `comparison.tsv`."""
    notes = verdict_lines(comparison)
    if notes and (scores.checkpoint == EXPORTED).any():
        notes.append("An export is compared with the model that it was made from.")
    if notes and scores.seed.nunique() == 1:
        notes.append("With one seed, a verdict holds for these models alone. Add `seeds`.")
    notes += filter(None, (one.low_bleu_note for one in sets))
    overlaps = scores[scores.metric == OVERLAP].drop_duplicates(["system", "test_set", "signature"])
    notes += [f"Warning: {r.system} on {r.test_set}: {r.signature}" for r in overlaps.itertuples()]
    for system in sorted({system for one in sets for system in one.zero_shot}):
        names = ", ".join(one.name for one in sets if system in one.zero_shot)
        notes.append(f"{system} had no training pairs for {names}, so those scores are zero-shot.")
    table = _by_metric(scores)
    for (name, directions, system), means in means_over_directions(sets).iterrows():
        texts = {metric: score_text(mean, metric) for metric, mean in means.dropna().items()}
        table.loc[(system, "", f"{name}, mean of {directions}"), :] = pd.Series(texts)
    return "\n".join([*_aligned(table.fillna("")), *([""] if notes else []), *notes, ""])


def verdict_lines(comparison: pd.DataFrame) -> list[str]:
    """One line per system and test set, with the first metric's verdict and any that disagree."""
    compared = comparison[comparison.difference.notna()]
    lines = []
    for (test_set, system), rows in compared.groupby(["test_set", "system"], sort=False):
        first, *others = rows.itertuples()
        line = f"{system} on {test_set}: {_verdict(first)}"
        disagreeing = "; ".join(_verdict(row) for row in others if row.verdict != first.verdict)
        lines.append(f"{line}; but {disagreeing}" if disagreeing else line)
    return lines


def _verdict(row: Any) -> str:
    text = f"{score_text(row.difference, row.metric, '+')} {heading(row.metric)}, {row.verdict}"
    return text if pd.isna(row.p_sentences) else f"{text} ({p_text(row.p_corrected)})"


def _by_metric(scores: pd.DataFrame) -> pd.DataFrame:
    """The published models' scores as text, with a row for each model and set."""
    rows = scores[scores.checkpoint.isin([SELECTED, START, EXPORTED]) & (scores.metric != OVERLAP)]
    rows = rows.assign(
        system=rows.system.where(
            rows.checkpoint == SELECTED, rows.system + " (" + rows.checkpoint + ")"
        ),
        seed=rows.seed.astype(str),
        score=[*map(score_text, rows.score, rows.metric)],
    )
    names = ["system", "seed", "test_set"]
    order = pd.MultiIndex.from_frame(rows[names].drop_duplicates())
    table = rows.pivot(index=names, columns="metric", values="score")
    return table.reindex(index=order, columns=rows.metric.unique()).fillna("")


def _aligned(table: pd.DataFrame) -> list[str]:
    """Format a table as aligned lines, using rich because it handles double-width characters."""
    metrics = (Column(Text(heading(metric)), justify="right") for metric in table.columns)
    shown = Table("system", "seed", "test set", *metrics, box=None, pad_edge=False)
    for names, *cells in table.itertuples():
        shown.add_row(*(Text(str(cell)) for cell in (*names, *cells)))
    text = io.StringIO()
    Console(file=text, width=_UNLIMITED, force_terminal=False, force_jupyter=False).print(shown)
    return [line.rstrip() for line in text.getvalue().splitlines()]
