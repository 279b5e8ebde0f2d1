"""Score one shard of a corpus's pairs with a sentence encoder. `threshold` then filters them."""

from itertools import islice

import numpy as np

from nmt.alignment.encoder import Encoder
from nmt.alignment.similarity import BLOCK, scores_beside_mismatched
from nmt.corpus.stored import StoredCorpus
from nmt.hardware import tune_process
from nmt.plan.arguments.alignment import Similarity
from nmt.plan.store import MODEL, PAIR_SCORES
from nmt.stages.context import Context


def run(job: Context, given: Similarity) -> None:
    tune_process(job.threads)
    encoder = Encoder(given.encoder / MODEL, given.device, given.precision)
    rows = StoredCorpus(given.corpus).shard(given.shard, given.shards)
    own, mismatched = [np.empty(0, "<f4")], [np.empty(0, "<f4")]
    while block := [(row[0], row[1]) for row in islice(rows, BLOCK)]:
        scores = scores_beside_mismatched(block, encoder)
        own.append(np.array(scores[0], "<f4"))
        mismatched.append(np.array(scores[1], "<f4"))
    np.savez(job.output / PAIR_SCORES, own=np.concatenate(own), wrong=np.concatenate(mismatched))
    job.journal.metrics({"lines": sum(map(len, own))})
