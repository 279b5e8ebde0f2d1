"""Score a translation against its references."""

from dataclasses import asdict
from typing import Any

import numpy as np

from nmt.plan.arguments import evaluation
from nmt.plan.store import FORMAT, OVERLAP_COUNTS, SCORES, SENTENCE_SCORES, STATISTICS, TRANSLATION
from nmt.scoring.scorer import Score, Scorer
from nmt.scoring.table import OVERLAP
from nmt.stages.context import Context
from nmt.storage import read_json, write_json


def run(job: Context, given: evaluation.Score) -> None:
    hypotheses = (given.translation / TRANSLATION).read_text("utf-8").split("\n")[:-1]
    text, overlap = given.test_set, given.overlap
    scorer = Scorer(text.references(), text.direction.target, given.scoring)
    statistics: dict[str, Any] = scorer.statistics(hypotheses)
    for metric, result in given.measured.items():
        measured = read_json(result / SENTENCE_SCORES, FORMAT)
        statistics[metric] = np.array([(score, 1) for score in measured["scores"]], float)
        scorer.signatures[metric] = measured["signature"]
    np.savez(job.output / STATISTICS, **statistics)
    scores = scorer.scores(statistics)
    if overlap and (counts := read_json(overlap / OVERLAP_COUNTS, FORMAT))["seen"]:
        note = (
            f"{counts['seen']:,} of {counts['lines']:,} lines are also in the training text. "
            "Name this set in data.exclude to remove them from it."
        )
        scores.append(Score(OVERLAP, 100 * counts["seen"] / counts["lines"], note))
    write_json(job.output / SCORES, {"scores": list(map(asdict, scores))}, FORMAT)
    job.journal.metrics({score.metric: score.score for score in scores})
