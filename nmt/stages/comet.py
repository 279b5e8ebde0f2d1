"""Score each sentence of a translation with COMET (Rei et al. 2020).

COMET's dependencies conflict with nmt's, so this stage runs COMET's program `comet-score`. The
rule's conda environment, `envs/comet.yaml`, puts that on the PATH.
"""

import os
import shutil

import torch

from nmt.errors import UserError
from nmt.plan.arguments.outside import Comet
from nmt.plan.store import FETCHED, FORMAT, MODEL, SENTENCE_SCORES
from nmt.scoring.commands import sentence_scores
from nmt.settings.decoding import COMET
from nmt.settings.public import COMET_FILES
from nmt.stages.context import Context
from nmt.stages.measure import texts_of
from nmt.storage import read_json, write_json

_PROGRAM = "comet-score"


def run(job: Context, given: Comet) -> None:
    if not shutil.which(_PROGRAM):
        raise UserError(
            f"The metric comet needs the program {_PROGRAM}. Run with `--sdm conda`, which "
            "installs it. Or install unbabel-comet in an environment of its own, and put that "
            "environment's bin folder on your PATH."
        )
    command = (
        f"{_PROGRAM} --model {MODEL}/{COMET_FILES[1]} --gpus {int(torch.cuda.is_available())} "
        "--quiet -s {source} -t {translation} -r {reference}"
    )
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": str(job.threads)}
    texts = texts_of(given.translation, given.test_set, given.rejoin)
    scores = sentence_scores(COMET, command, texts, given.model, environment)
    signature = f"model:{read_json(given.model / FETCHED, FORMAT)['origin']}"
    write_json(job.output / SENTENCE_SCORES, {"signature": signature, "scores": scores}, FORMAT)
