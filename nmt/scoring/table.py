"""`scores.tsv`, and how the terminal shows it."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from nmt.settings.decoding import HEADINGS

COLUMNS = ["system", "seed", "checkpoint", "test_set", "metric", "score", "signature"]
SELECTED = "selected"
EXPORTED = "ctranslate2"
_SHOWN = (SELECTED, "start", EXPORTED)
OVERLAP = "overlap"

ScoreRow = dict[str, Any]


def table_text(columns: list[str], rows: Iterable[ScoreRow]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: f"{v:.4f}" if isinstance(v, float) else v for k, v in row.items()})
    return text.getvalue()


def read_scores(path: Path) -> list[ScoreRow]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [row | {"score": float(row["score"])} for row in rows]


def summary(rows: list[ScoreRow]) -> Table:
    """The selected models' scores: a line for each system, seed and test set."""
    lines: dict[tuple[str, ...], dict[str, float]] = {}
    for row in rows:
        if row["checkpoint"] in _SHOWN and row["metric"] != OVERLAP:
            system, checkpoint = row["system"], row["checkpoint"]
            system += "" if checkpoint == SELECTED else f" ({checkpoint})"
            line = lines.setdefault((system, row["seed"], row["test_set"]), {})
            line[row["metric"]] = row["score"]
    metrics = list(dict.fromkeys(metric for line in lines.values() for metric in line))
    table = Table("system", "seed", "test set", box=box.SIMPLE_HEAD)
    for metric in metrics:
        table.add_column(HEADINGS.get(metric, metric), justify="right")
    for names, scores in lines.items():
        table.add_row(
            *map(Text, names), *(f"{scores[m]:.2f}" if m in scores else "" for m in metrics)
        )
    return table


def overlap_notes(rows: list[ScoreRow]) -> list[str]:
    overlaps = (row for row in rows if row["metric"] == OVERLAP)
    return list(
        dict.fromkeys(f"{r['system']} on {r['test_set']}: {r['signature']}" for r in overlaps)
    )


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def verdict_notes(rows: list[ScoreRow]) -> list[str]:
    """From the table of comparisons: each system on each set, by its first metric."""
    compared = [row for row in rows if row["difference"] is not None]
    first = {(row["system"], row["test_set"]): row for row in reversed(compared)}
    return [
        f"{r['system']} on {r['test_set']}: {float(r['difference']):+.2f} "
        f"{HEADINGS.get(r['metric'], r['metric'])}, {r['verdict']} "
        f"({p_text(float(r['p_corrected']))})"
        for r in reversed(first.values())
    ]
