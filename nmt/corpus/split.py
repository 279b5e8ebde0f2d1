"""Choosing dev and test sets from the training data.

Each sentence or document gets a rank, which is a seeded hash of its text or name, and those with
the lowest ranks are held out. A corpus that grows therefore keeps most of its split.
"""

import hashlib
import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

from nmt.characters import fingerprint
from nmt.corpus.formats.units import Unit
from nmt.corpus.stored import Row, StoredCorpus

DOCUMENTS = "documents"
"""In a corpus made by aligning documents, the subfolder that names each pair's document."""
_MAX_DOCUMENT = 2000  # in pairs. A longer document is split into several.
_MAX_REFERENCES = 16
_MAX_CHARACTERS = 1000  # a longer line is not a sentence, and would be truncated


def held_out_sources(corpora: Sequence[Iterable[Row]], count: int, seed: int) -> list[Unit]:
    """Return the `count` distinct sources with the lowest ranks, each with its translations.

    Sources that differ only in case, punctuation or spacing count as one, in their first spelling.
    """
    last: list[int] = []  # a heap of negated ranks, so that the highest rank is evicted first
    chosen: dict[int, tuple[str, dict[str, None]]] = {}
    for source, target, *_ in filter(_is_sentence, chain.from_iterable(corpora)):
        if (rank := _rank(fingerprint(source), seed)) not in chosen:
            if len(last) < count:
                heapq.heappush(last, -rank)
            elif rank < -last[0]:
                del chosen[-heapq.heapreplace(last, -rank)]
            else:
                continue
            chosen[rank] = source, {}
        written, targets = chosen[rank]
        if source == written and len(targets) < _MAX_REFERENCES:
            targets[target] = None
    return [Unit(source, tuple(targets)) for _, (source, targets) in sorted(chosen.items())]


def held_out_documents(
    folders: Sequence[Path], count: int, seed: int, taken: Collection[str] = ()
) -> list[Unit] | None:
    """Hold out whole documents, lowest rank first, until they have `count` distinct sources.

    Return those sources, each with its translations, or None if that would take more than a third
    of all pairs. In a corpus without documents, each pair counts as a document. Sources whose
    fingerprints are in `taken` are left out.
    """
    sizes, last, pairs = Counter[int](), list[int](), 0  # `last` is a heap of negated ranks
    total, limit = 0, sum(len(StoredCorpus(folder)) for folder in folders) / 3
    for rank, rows in _documents(folders, seed):
        size = len({fingerprint(row[0]) for row in rows}.difference(taken))
        if size and len(rows) <= limit and rank not in sizes:
            heapq.heappush(last, -rank)
            sizes[rank], total = size, total + size
            # keep spare documents, since they may share sources
            while total - sizes[-last[0]] >= 4 * count:
                total -= sizes.pop(-heapq.heappop(last))
    documents: dict[int, list[Row]] = {rank: [] for rank in sorted(sizes)}
    for rank, rows in _documents(folders, seed):
        documents.get(rank, []).extend(rows)

    chosen: dict[str, tuple[str, dict[str, None]]] = {}
    for rows in documents.values():
        for source, target, *_ in rows:
            if (mark := fingerprint(source)) not in taken:
                pairs += 1
                written, targets = chosen.setdefault(mark, (source, {}))
                if source == written and len(targets) < _MAX_REFERENCES:
                    targets[target] = None
        if len(chosen) >= count and pairs <= limit:
            return [Unit(source, tuple(targets)) for source, targets in chosen.values()]
    return None


def _documents(folders: Sequence[Path], seed: int) -> Iterator[tuple[int, list[Row]]]:
    """Each document's rank, and those of its pairs that can be held out."""
    for folder in folders:
        corpus = StoredCorpus(folder)
        if not (folder / DOCUMENTS).exists():
            yield from ((_rank(fingerprint(r[0]), seed), [r]) for r in filter(_is_sentence, corpus))
            continue
        named = zip(StoredCorpus(folder / DOCUMENTS).column(0), corpus, strict=True)
        for name, group in groupby(named, lambda pair: pair[0]):
            rows = [row for _, row in group if _is_sentence(row)]
            for start in range(0, len(rows), _MAX_DOCUMENT):
                yield _rank(f"{name} {start}", seed), rows[start : start + _MAX_DOCUMENT]


def _is_sentence(row: Row) -> bool:
    return all(0 < len(side) <= _MAX_CHARACTERS for side in row[:2])


def _rank(text: str, seed: int) -> int:
    return int.from_bytes(hashlib.blake2b(f"{seed} {text}".encode(), digest_size=8).digest())
