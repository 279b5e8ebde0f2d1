"""Calibrating a model's confidence estimate on its translations of a dev set."""

from collections.abc import Sequence

from sacrebleu.metrics import CHRF

from nmt.decoding.confidence import Calibration
from nmt.decoding.translation import Translation


def calibrate(found: Sequence[Translation], references: Sequence[Sequence[str]]) -> Calibration:
    """Fit the regression that predicts the sentence chrF of the translations `found`.

    `references` has one list of lines for each reference. A blank line is a missing reference.
    """
    chrf, features, quality = CHRF(), [], []
    for translation, *lines in zip(found, *references, strict=True):
        if translation._features and any(lines):
            features.append(translation._features)
            quality.append(chrf.sentence_score(translation.text, [*filter(None, lines)]).score)
    return Calibration.fit(features, quality)
