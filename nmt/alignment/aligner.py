"""Aligning documents, with a sentence encoder or without one."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from nmt.alignment.lattice import Indices
from nmt.alignment.lexicon import Lexicon, SpeltWords, Stems
from nmt.alignment.links import Candidates, Link, Stakes, Weights

if TYPE_CHECKING:
    from nmt.alignment.encoder import Encoder

Bitext = tuple[Sequence[str], Sequence[str]]
"""The sentences of a document, and those of its translation."""

# Fitted as a conditional random field on Text+Berg's dev article, and on copies of it in which
# sentences were removed or replaced. `cosine` was then chosen by F1 on the same texts.
_WITH_ENCODER = Weights(
    fit=0.046, matches=2.92, length=-2.16, ending=-1.26, pair=-0.2,
    join=-1.82, clause=0.66, fragment=1.45, gap=-1.86, cosine=3,
)  # fmt: skip
_WITH_LEXICON = Weights(
    fit=0.095, matches=6.78, length=-3.28, ending=-1.28, pair=2.86,
    join=-0.81, clause=0.94, fragment=1.58, gap=-2.27, cosine=0,
)  # fmt: skip
# A right pair raises both precision and recall, and a lone sentence only precision, so the first
# stakes give the highest expected F1. The lexicon's probabilities are too rough to gain from them.
_FOR_F1, _EVEN = Stakes(pair=2, price=0.92), Stakes(pair=1, price=0.3)
_LIKELY = 0.5  # the score from which a link is learnt from
_ROUNDS = 2  # of learning a lexicon
_SENTENCES_AT_ONCE = 20_000


def align(documents: Iterable[Bitext], encoder: "Encoder | None") -> Iterator[list[Link]]:
    """The links of each document. Short documents are taken together, and share their lexicon."""
    group, size = list[Bitext](), 0
    for document in documents:
        source, target = (
            [unicodedata.normalize("NFC", text) for text in side] for side in document
        )
        group.append((source, target))
        if (size := size + len(source) + len(target)) >= _SENTENCES_AT_ONCE or encoder:
            yield from _align_group(group, encoder)
            group, size = [], 0
    yield from _align_group(group, encoder)


def _align_group(group: list[Bitext], encoder: "Encoder | None") -> Iterator[list[Link]]:
    whole = [document for document in group if all(document)]
    found = (_by_encoder(one, encoder) for one in whole) if encoder else iter(_by_lexicon(whole))
    for source, target in group:
        yield (
            next(found)
            if source and target
            else [Link(range(i, i + 1), range(0), 0) for i in range(len(source))]
            + [Link(range(0), range(j, j + 1), 0) for j in range(len(target))]
        )


def _by_encoder(document: Bitext, encoder: "Encoder") -> list[Link]:
    candidates = Candidates(document, [encoder.words(side) for side in document])
    draft = candidates.links(_WITH_ENCODER, _FOR_F1, _first_ratio([document]))
    return candidates.links(_WITH_ENCODER, _FOR_F1, _ratio([document], [draft]))


def _by_lexicon(documents: list[Bitext]) -> list[list[Link]]:
    """The first round has only lengths and equal stems. Each later one learns from the last."""
    stems, ratio, found = Stems(), _first_ratio(documents), list[list[Link]]()
    spelt = [[[*map(stems.of, side)] for side in document] for document in documents]
    for _ in range(1 + _ROUNDS):
        ours, theirs = list[Indices](), list[Indices]()
        for (source, target), links in zip(spelt, found, strict=False):
            for link in (link for link in links if link.score > _LIKELY):
                ours.append(np.concatenate([source[i] for i in link.source]))
                theirs.append(np.concatenate([target[j] for j in link.target]))
        there, back = Lexicon(len(stems), ours, theirs), Lexicon(len(stems), theirs, ours)
        words = (SpeltWords.of_pair(source, target, there, back) for source, target in spelt)
        found = [
            one.links(_WITH_LEXICON, _EVEN, ratio) for one in map(Candidates, documents, words)
        ]
        ratio = _ratio(documents, found)
    return found


def _first_ratio(documents: list[Bitext]) -> float:
    """Target characters for each source character. Mean lengths survive a missing passage."""
    source, target = (
        np.mean([len(text) for document in documents for text in document[side]] or [1]) + 1
        for side in (0, 1)
    )
    return float(target / source)


def _ratio(documents: list[Bitext], links: list[list[Link]]) -> float:
    """The same from the likely links. The first estimate counts as one more sentence."""
    ours, theirs = 100.0, 100 * _first_ratio(documents)
    for (source, target), found in zip(documents, links, strict=True):
        for link in (link for link in found if link.score > _LIKELY):
            ours += sum(len(source[i]) for i in link.source)
            theirs += sum(len(target[j]) for j in link.target)
    return theirs / ours
