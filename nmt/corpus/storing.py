"""Writing what a `CorpusReader` yields as a `StoredCorpus`."""

from pathlib import Path

from nmt.corpus.formats.units import Unit
from nmt.corpus.reading import CorpusReader, as_references, grouped
from nmt.corpus.stored import WEIGHT, StoredCorpus


def store_pairs(folder: Path, reader: CorpusReader) -> StoredCorpus:
    """Store training pairs. A source with several translations gives one pair for each."""
    weighted = bool(reader.weights or reader.request.how.columns.weight)
    rows = (
        (unit.source, target, unit.weight or "1") if weighted else (unit.source, target)
        for unit in reader
        for target in unit.translations
    )
    return StoredCorpus.write(folder, ["source", "target", WEIGHT][: 2 + weighted], rows)


def store_lines(folder: Path, reader: CorpusReader) -> StoredCorpus:
    """Store monolingual text, as a single column."""
    if reader.request.source:
        return StoredCorpus.write(folder, ["source"], ((unit.source,) for unit in reader))
    rows = ((target,) for unit in reader for target in unit.targets)
    return StoredCorpus.write(folder, ["target"], rows)


def store_items(folder: Path, reader: CorpusReader, group: bool) -> StoredCorpus:
    """Store a dev or test set, with a column per reference. `group` merges repeated sources."""
    return store_units(folder, grouped(reader) if group else list(reader))


def store_units(folder: Path, units: list[Unit]) -> StoredCorpus:
    """Store sources with their references, with a column for each reference."""
    rows = [(unit.source, *texts) for unit, texts in zip(units, as_references(units), strict=True)]
    references = len(rows[0]) - 1 if rows else 0
    return StoredCorpus.write(folder, ["source", *["target"] * references], rows)
