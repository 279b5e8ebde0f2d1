"""Parquet files, read in batches of rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from nmt.corpus.formats.records import read_records
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source
from nmt.errors import UserError, first_line


def read(source: Source, request: Request) -> Iterator[Unit]:
    with source.as_file() as path:
        yield from read_records(str(source), _records(source, path), request, same_keys=True)


def _records(source: Source, path: Path) -> Iterator[tuple[str, Any]]:
    size, unpacked, rows = path.stat().st_size, 0, 0
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            source.check_expansion(size, sum(group.total_byte_size for group in groups))
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                # Dictionary-encoded values expand again for each row that uses them, so check the
                # batches too.
                source.check_expansion(size, unpacked := unpacked + batch.nbytes)
                for record in batch.to_pylist():
                    yield f"row {(rows := rows + 1)}", record
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = first_line(error)
        raise UserError(
            f"{source} is not a valid Parquet file ({cause}). Fetch it again."
        ) from None
