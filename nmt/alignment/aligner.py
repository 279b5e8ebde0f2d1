"""Aligning documents, with a sentence encoder or without one."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from nmt.alignment.lattice import Indices
from nmt.alignment.lexicon import LexicalWords, Lexicon, Stems
from nmt.alignment.links import Candidates, Link, Utility, Weights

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
# A correct pair raises both precision and recall, but a correctly unaligned sentence raises only
# precision. So giving a pair twice the gain yields the highest expected F1.
_ENCODER_UTILITY = Utility(pair=2, cost=0.92)
# Without an encoder, the link probabilities are too rough for a higher gain for pairs to help.
_LEXICON_UTILITY = Utility(pair=1, cost=0.3)
_MIN_SCORE_TO_LEARN = 0.5  # links above this score train the lexicon and the length ratio
_LEARNING_ROUNDS = 2
_SENTENCES_AT_ONCE = 20_000


def align(documents: Iterable[Bitext], encoder: "Encoder | None") -> Iterator[list[Link]]:
    """Yield the links of each document, in order.

    Without an encoder, documents are aligned in groups of about 20,000 sentences that share a
    lexicon.
    """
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
    """Yield each document's links. If one side is empty, the other's sentences stay unaligned."""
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
    """Align twice, the second time with the length ratio that the first alignment shows."""
    candidates = Candidates(document, [encoder.words(side) for side in document])
    draft = candidates.links(_WITH_ENCODER, _ENCODER_UTILITY, _initial_length_ratio([document]))
    return candidates.links(_WITH_ENCODER, _ENCODER_UTILITY, _length_ratio([document], [draft]))


def _by_lexicon(documents: list[Bitext]) -> list[list[Link]]:
    """Align without an encoder, in several rounds.

    The first round uses sentence lengths and the stems that both sides share. Each later round also
    uses a lexicon that is learnt from the previous round's likely links.
    """
    stems, ratio, found = Stems(), _initial_length_ratio(documents), list[list[Link]]()
    stemmed = [[[*map(stems.of, side)] for side in document] for document in documents]
    for _ in range(1 + _LEARNING_ROUNDS):
        sources, targets = list[Indices](), list[Indices]()
        for (source, target), links in zip(stemmed, found, strict=False):
            for link in (link for link in links if link.score > _MIN_SCORE_TO_LEARN):
                sources.append(np.concatenate([source[i] for i in link.source]))
                targets.append(np.concatenate([target[j] for j in link.target]))
        forward, backward = (
            Lexicon(len(stems), sources, targets),
            Lexicon(len(stems), targets, sources),
        )
        words = (
            LexicalWords.of_pair(source, target, forward, backward) for source, target in stemmed
        )
        found = [
            one.links(_WITH_LEXICON, _LEXICON_UTILITY, ratio)
            for one in map(Candidates, documents, words)
        ]
        ratio = _length_ratio(documents, found)
    return found


def _initial_length_ratio(documents: list[Bitext]) -> float:
    """Estimate the target characters per source character before anything is aligned.

    The estimate is the ratio of the mean sentence lengths. The ratio of the total lengths would be
    distorted by a passage that one side lacks.
    """
    source, target = (
        np.mean([len(text) for document in documents for text in document[side]] or [1]) + 1
        for side in (0, 1)
    )
    return float(target / source)


def _length_ratio(documents: list[Bitext], links: list[list[Link]]) -> float:
    """The target characters per source character in the likely links.

    The initial estimate is added as one more sentence of 100 characters, for smoothing.
    """
    source_total, target_total = 100.0, 100 * _initial_length_ratio(documents)
    for (source, target), found in zip(documents, links, strict=True):
        for link in (link for link in found if link.score > _MIN_SCORE_TO_LEARN):
            source_total += sum(len(source[i]) for i in link.source)
            target_total += sum(len(target[j]) for j in link.target)
    return target_total / source_total
