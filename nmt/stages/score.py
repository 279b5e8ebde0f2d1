"""Score a translation against its references."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from nmt.plan.arguments import evaluation
from nmt.plan.store import (
    FORMAT,
    LOOKUP,
    MATCHES,
    OVERLAP_COUNTS,
    SCORES,
    SENTENCE_SCORES,
    STATISTICS,
    read_translation,
)
from nmt.scoring.localisation import scorer_without_codes, term_statistics
from nmt.scoring.scorer import Score, Scorer
from nmt.scoring.table import COPY, OVERLAP, TERM_USE, WITHOUT_CODES
from nmt.stages.context import Context
from nmt.storage import read_json, write_json
from nmt.text.glossary import Glossary

_HIGH_BLEU = 10


def run(job: Context, given: evaluation.Score) -> None:
    hypotheses = read_translation(given.translation)
    text, overlap = given.test_set, given.overlap
    scorer = Scorer(text.references(), text.direction.target, given.scoring)
    statistics: dict[str, Any] = scorer.statistics(hypotheses)
    for metric, result in given.measured.items():
        measured = read_json(result / SENTENCE_SCORES, FORMAT)
        statistics[metric] = np.array([(score, 1) for score in measured["scores"]], float)
        scorer.signatures[metric] = measured["signature"]
    if plain := scorer_without_codes(text.references(), text.direction.target, given.scoring):
        statistics[WITHOUT_CODES] = plain.statistics(hypotheses)["bleu"]
        scorer.signatures[WITHOUT_CODES] = plain.signatures["bleu"]
    if given.glossary:
        glossary = Glossary(given.glossary.pairs(text.direction), text.direction.source)
        if (terms := term_statistics(glossary, text.sources(), hypotheses)) is not None:
            statistics[TERM_USE] = terms
            scorer.signatures[TERM_USE] = f"glossary:{given.glossary.file.sha256!s:.8}"
    np.savez(job.output / STATISTICS, **statistics)
    scores = scorer.scores(statistics)
    if (given.translation / MATCHES).exists():
        _score_lookup(job, given.translation / MATCHES, scorer)
    if bleu := scorer.metrics.get("bleu"):
        copied = bleu.score(np.sum(bleu.statistics(text.sources()), 0).tolist())
        scores += [Score(COPY, copied, bleu.signature)] * (copied >= _HIGH_BLEU)
    if overlap and (counts := read_json(overlap / OVERLAP_COUNTS, FORMAT))["seen"]:
        note = (
            f"{counts['seen']:,} of {counts['lines']:,} lines are also in the training text. Name "
            "this set in data.exclude to remove them from the training text."
        )
        scores.append(Score(OVERLAP, 100 * counts["seen"] / counts["lines"], note))
    write_json(job.output / SCORES, {"scores": list(map(asdict, scores))}, FORMAT)
    job.journal.metrics({score.metric: score.score for score in scores})


def _score_lookup(job: Context, file: Path, scorer: Scorer) -> None:
    """Score the translation memory alone, as a baseline.

    For each line, this stores the similarity of its best match, and the metrics' statistics for
    that match's translation.
    """
    similarities, targets = zip(*read_json(file, FORMAT)["matches"], strict=True)
    statistics: dict[str, Any] = scorer.statistics(targets)
    np.savez(job.output / LOOKUP, similarity=similarities, **statistics)
