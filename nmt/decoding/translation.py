"""What a `Translator` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from nmt.decoding.alignments import Link
from nmt.decoding.confidence import Evidence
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
    text: str
    score: float
    """The log-probability, after the length penalty. It is 0 where no model was needed."""
    log_probability: float
    repairs: int = 0
    """Inline codes that the model lost, repeated or misplaced, and that were put right."""
    alignment: Sequence[Link] = ()
    """On request, each word of the text after the source word that it attended to most."""
    confidence: float = 1.0
    """From 0 to 1: an estimate of its chrF against a person's translation, divided by 100."""
    flags: tuple[str, ...] = ()
    """The reasons to review it, which are values of `Flag`."""
    match: Match | None = None
    """The translation memory's nearest pair, if one is near enough."""
    _evidence: Evidence | None = field(default=None, repr=False, compare=False)


def combined(text: str, parts: Sequence[Translation]) -> Translation:
    """The translation of a text of several sentences. Each counts by its length.

    It has a match only if all its sentences have one, and then the least similar of those.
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
