"""Fitting a model's confidence to its translations of a dev set."""

from collections.abc import Sequence

from sacrebleu.metrics import CHRF

from nmt.decoding.confidence import Calibration
from nmt.decoding.translation import Translation


def calibrate(found: Sequence[Translation], references: Sequence[Sequence[str]]) -> Calibration:
    """`references` has a list of lines for each reference. Blank lines are missing ones."""
    chrf, evidence, quality = CHRF(), [], []
    for translation, *lines in zip(found, *references, strict=True):
        if translation._evidence and any(lines):
            evidence.append(translation._evidence)
            quality.append(chrf.sentence_score(translation.text, [*filter(None, lines)]).score)
    return Calibration.fit(evidence, quality)
