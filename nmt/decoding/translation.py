"""What a `Translator` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from nmt.decoding.alignments import Link
from nmt.decoding.confidence import ConfidenceFeatures
from nmt.text.memory import Match


class Flag(StrEnum):
    """A reason for a person to review a translation."""

    REPAIRED_CODE = "repaired_code"
    REPAIRED_NUMBER = "repaired_number"
    CHANGED_NUMBER = "changed_number"
    MISSED_TERM = "missed_term"
    REPETITION = "repetition"
    TOO_SHORT = "too_short"
    INVALID_BYTES = "invalid_bytes"
    CUT_SOURCE = "cut_source"
    UNTRANSLATED = "untranslated"


@dataclass(frozen=True)
class Translation:
    """One translation, with its scores and the reasons to review it."""

    text: str
    score: float
    """The log-probability, after the length penalty. It is 0 where no model was needed."""
    log_probability: float
    repairs: int = 0
    """The number of inline codes that were repaired: lost, repeated or misplaced ones."""
    alignment: Sequence[Link] = ()
    """Pairs of word indices (source, target), which link each target word to the source word that
    it attended to most. Empty if no alignment was requested, or if a code was repaired."""
    confidence: float = 1.0
    """An estimate from 0 to 1 of the chrF against a human translation, divided by 100."""
    flags: tuple[str, ...] = ()
    """The reasons to review the translation, as values of `Flag`."""
    match: Match | None = None
    """The translation memory's nearest pair, if one is near enough."""
    _features: ConfidenceFeatures | None = field(default=None, repr=False, compare=False)


def combined(text: str, parts: Sequence[Translation]) -> Translation:
    """Combine the translations of a text's sentences into one `Translation` with the given `text`.

    Score and confidence are means weighted by length. The result has a memory match only if every
    sentence has one, and it is then the least similar of those.
    """
    weights = [len(part.text) + 1 for part in parts]
    total = sum(weights) or 1
    doubt = sum(w * (1 - part.confidence) for w, part in zip(weights, parts, strict=True))
    matches = [part.match for part in parts if part.match]
    has_match = parts and len(matches) == len(parts)
    return Translation(
        text,
        sum(w * part.score for w, part in zip(weights, parts, strict=True)) / total,
        sum(part.log_probability for part in parts),
        sum(part.repairs for part in parts),
        confidence=round(1 - doubt / total, 3),
        flags=tuple(dict.fromkeys(flag for part in parts for flag in part.flags)),
        match=min(matches, key=lambda match: match.similarity) if has_match else None,
    )
