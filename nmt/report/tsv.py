"""`scores.tsv` and `comparison.tsv`, written from DataFrames and read back into them."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from nmt.errors import UserError
from nmt.scoring.table import COLUMNS

Columns = Mapping[str, type]
"""The type of each column, by its name."""

SCORES: Columns = dict.fromkeys(COLUMNS, str) | {"seed": int, "score": float}
COMPARISON: Columns = {
    **dict.fromkeys(("test_set", "system", "metric"), str),
    "seeds": int,
    **dict.fromkeys(("score", "ci", "sd", "difference"), float),
    **dict.fromkeys(("p_value", "p_sentences", "p_seeds", "p_corrected"), float),
    **dict.fromkeys(("verdict", "signature"), str),
}


def table_of(rows: Iterable[Mapping[str, Any]], columns: Columns) -> pd.DataFrame:
    """Build a table of Python objects, so that None (not applicable) stays distinct from NaN."""
    return pd.DataFrame(list(rows), columns=list(columns), dtype=object)


def as_tsv(table: pd.DataFrame) -> str:
    """Format a table as TSV, with four decimals for floats and an empty cell for None."""
    cells = table.map(lambda value: f"{value:.4f}" if isinstance(value, float) else value)
    return cells.to_csv(sep="\t", index=False, lineterminator="\n")


def read_tsv(path: Path, columns: Columns) -> pd.DataFrame:
    """Read a table with fixed column types, so that names like `NA` or `1e3` remain strings."""
    remedy = "Delete it if it exists, and run the experiment again to restore it."
    missing = {name: ["", "nan"] for name, kind in columns.items() if kind is float}
    try:
        content = path.read_bytes()
        table = pd.read_csv(
            io.BytesIO(content),
            sep="\t",
            dtype=dict(columns),
            keep_default_na=False,
            na_values=missing,
        )
        if table.empty or not content.endswith(b"\n") or columns.keys() - set(table.columns):
            raise ValueError
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except ValueError:
        raise UserError(f"{path} is damaged, or was not written by nmt. {remedy}") from None
    return table
