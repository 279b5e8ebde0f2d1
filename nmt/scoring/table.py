"""`scores.tsv`, and how the terminal shows it."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from nmt.storage import replacing

COLUMNS = ["system", "seed", "checkpoint", "test_set", "metric", "score", "signature"]
SELECTED = "selected"
OVERLAP = "overlap"
_HEADINGS = {"bleu": "BLEU", "chrf": "chrF"}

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
        if row["checkpoint"] == SELECTED:
            line = lines.setdefault((row["system"], row["seed"], row["test_set"]), {})
            line[row["metric"]] = row["score"]
    table = Table("system", "seed", "test set", box=box.SIMPLE_HEAD)
    for heading in _HEADINGS.values():
        table.add_column(heading, justify="right")
    for names, scores in lines.items():
        table.add_row(*map(Text, names), *(f"{scores[metric]:.2f}" for metric in _HEADINGS))
    return table


def overlap_notes(rows: list[ScoreRow]) -> list[str]:
    overlaps = (row for row in rows if row["metric"] == OVERLAP)
    return list(
        dict.fromkeys(f"{r['system']} on {r['test_set']}: {r['signature']}" for r in overlaps)
    )
