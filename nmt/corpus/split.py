"""Holding sets out of training data."""

import hashlib
import heapq
from collections.abc import Sequence
from itertools import chain

from nmt.characters import fingerprint
from nmt.corpus.formats.units import Unit
from nmt.corpus.stored import StoredCorpus

_MAX_REFERENCES = 16
_MAX_CHARACTERS = 1000  # a longer line is no sentence, and would be cut


def first_sources(corpora: Sequence[StoredCorpus], count: int, seed: int) -> list[Unit]:
    """The first `count` of the distinct sources in a seeded order, with their translations.

    Sources that differ only in case, punctuation or spacing are one, and stand as first written.
    The order comes from a hash, so a corpus that grows keeps most of its split.
    """
    last: list[int] = []  # a heap of negated ranks, so the one to go is on top
    chosen: dict[int, tuple[str, dict[str, None]]] = {}
    for source, target, *_ in chain.from_iterable(corpora):
        if not (source and target) or max(len(source), len(target)) > _MAX_CHARACTERS:
            continue
        digest = hashlib.blake2b(f"{seed} {fingerprint(source)}".encode(), digest_size=8).digest()
        if (rank := int.from_bytes(digest)) not in chosen:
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
