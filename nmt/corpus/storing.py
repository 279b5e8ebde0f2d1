"""Units, stored as the columns that a training corpus, a test set or monolingual text has."""

from pathlib import Path

from nmt.corpus.reading import CorpusReader, as_references, grouped
from nmt.corpus.stored import WEIGHT, StoredCorpus


def store_pairs(folder: Path, reader: CorpusReader) -> StoredCorpus:
    """A source with several translations makes several pairs."""
    weighted = bool(reader.weights or reader.request.how.columns.weight)
    rows = (
        (source, target, weight or "1") if weighted else (source, target)
        for source, targets, weight, _, _ in reader
        for target in (targets if len(targets) == 1 else [*filter(None, targets)] or [""])
    )
    return StoredCorpus.write(folder, ["source", "target", WEIGHT][: 2 + weighted], rows)


def store_lines(folder: Path, reader: CorpusReader) -> StoredCorpus:
    if reader.request.source:
        return StoredCorpus.write(folder, ["source"], ((unit.source,) for unit in reader))
    rows = ((target,) for unit in reader for target in unit.targets)
    return StoredCorpus.write(folder, ["target"], rows)


def store_items(folder: Path, reader: CorpusReader, group: bool) -> StoredCorpus:
    """Each source with all its references."""
    units = grouped(reader) if group else list(reader)
    rows = [(unit.source, *texts) for unit, texts in zip(units, as_references(units), strict=True)]
    references = len(rows[0]) - 1 if rows else 0
    return StoredCorpus.write(folder, ["source", *["target"] * references], rows)
