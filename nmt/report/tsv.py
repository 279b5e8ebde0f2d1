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
    """A table that keeps Python's values, so that None (does not apply) stays apart from NaN."""
    return pd.DataFrame(list(rows), columns=list(columns), dtype=object)


def as_tsv(table: pd.DataFrame) -> str:
    """Floats get four decimals, and None gives an empty cell."""
    cells = table.map(lambda value: f"{value:.4f}" if isinstance(value, float) else value)
    return cells.to_csv(sep="\t", index=False, lineterminator="\n")


def read_tsv(path: Path, columns: Columns) -> pd.DataFrame:
    """Names stay text, although pandas would take `NA` for a missing value and `1e3` for 1000."""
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
