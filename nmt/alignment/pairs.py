"""Turning links into pairs of text, and deciding which pairs are kept."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nmt.alignment.aligner import Bitext
from nmt.alignment.links import Link
from nmt.corpus.stored import Row
from nmt.direction import Direction
from nmt.text.sentences import space_in

KEPT, DOUBTFUL, LONE = "kept", "doubtful", "no_counterpart"


class AlignedPair(NamedTuple):
    """The text of one link. A sentence without a counterpart is a pair with one empty side."""

    source: str
    target: str
    score: float
    document: str

    @classmethod
    def of_row(cls, row: Row) -> "AlignedPair":
        return cls(row[0], row[1], float(row[2]), row[3])

    def row(self) -> Row:
        return self.source, self.target, str(self.score), self.document

    def verdict(self, min_score: float) -> str:
        if not (self.source and self.target):
            return LONE
        return KEPT if self.score >= min_score else DOUBTFUL


def pairs_of(
    text: Bitext, links: Iterable[Link], languages: Direction, document: str
) -> Iterator[AlignedPair]:
    """Yield each link as a pair, with the sentences of each side joined."""
    ours, theirs = space_in(languages.source), space_in(languages.target)
    name = "".join(sign if sign.isprintable() else "\ufffd" for sign in document)
    for link in links:
        source = ours.join(text[0][i] for i in link.source)
        target = theirs.join(text[1][j] for j in link.target)
        yield AlignedPair(source, target, round(link.score, 4), name)


def summary(verdicts: Counter[str]) -> str:
    return (
        f"Kept {verdicts[KEPT]:,} of {verdicts[KEPT] + verdicts[DOUBTFUL]:,} aligned pairs. "
        f"Doubtful: {verdicts[DOUBTFUL]:,}. Sentences without a counterpart: {verdicts[LONE]:,}."
    )
