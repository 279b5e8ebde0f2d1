"""Drop the pairs whose similarity is too low. This is quick, since `similarity` has scored them."""

from nmt.alignment.threshold import choose_threshold
from nmt.corpus.stored import StoredCorpus
from nmt.plan.arguments.alignment import Threshold
from nmt.stages.context import Context
from nmt.stages.keeping import keep_pairs, scores_in


def run(job: Context, given: Threshold) -> None:
    scores = scores_in(given.scores, "own")
    if (min_score := given.min_score) is None:
        min_score = choose_threshold(scores, scores_in(given.scores, "wrong"))
        job.journal.notice(
            f"Chosen: min_score={min_score:.3g}, at which the fewest mistakes are expected."
        )
    job.journal.params({"min_score": min_score})
    advice = "Check the pairs with `nmt similarity`, or lower `cleaning.similarity.min_score`."
    keep_pairs(job, StoredCorpus(given.corpus), scores >= min_score, "similarity", advice)
