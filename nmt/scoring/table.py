"""`scores.tsv`, and how the terminal shows it."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from nmt.settings.decoding import HEADINGS
from nmt.storage import replacing

COLUMNS = ["system", "seed", "checkpoint", "test_set", "metric", "score", "signature"]
SELECTED, START = "selected", "start"
OVERLAP = "overlap"

ScoreRow = dict[str, Any]


def write_scores(path: Path, rows: Iterable[ScoreRow]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(row | {"score": f"{row['score']:.4f}"} for row in rows)


def read_scores(path: Path) -> list[ScoreRow]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [row | {"score": float(row["score"])} for row in rows]


def summary(rows: list[ScoreRow]) -> Table:
    """The selected models' scores: a line for each system, seed and test set."""
    lines: dict[tuple[str, ...], dict[str, float]] = {}
    for row in rows:
        if row["checkpoint"] in (SELECTED, START):
            system = row["system"] + " (start)" * (row["checkpoint"] == START)
            line = lines.setdefault((system, row["seed"], row["test_set"]), {})
            line[row["metric"]] = row["score"]
    metrics = [metric for metric in HEADINGS if any(metric in line for line in lines.values())]
    table = Table("system", "seed", "test set", box=box.SIMPLE_HEAD)
    for metric in metrics:
        table.add_column(HEADINGS[metric], justify="right")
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
