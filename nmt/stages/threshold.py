"""Filter a corpus by the scores that the `similarity` jobs computed."""

from nmt.alignment.threshold import choose_threshold
from nmt.corpus.stored import StoredCorpus
from nmt.plan.arguments.alignment import Threshold
from nmt.stages.context import Context
from nmt.stages.filtering import keep_pairs, scores_in


def run(job: Context, given: Threshold) -> None:
    scores = scores_in(given.scores, "own")
    if (min_score := given.min_score) is None:
        min_score = choose_threshold(scores, scores_in(given.scores, "wrong"))
        job.journal.notice(
            f"Chosen: min_score={min_score:.3g}, the threshold at which the fewest pairs are "
            "expected to be misjudged."
        )
    job.journal.params({"min_score": min_score})
    advice = "Check the pairs with `nmt similarity`, or lower `cleaning.similarity.min_score`."
    keep_pairs(job, StoredCorpus(given.corpus), scores >= min_score, "similarity", advice)
