"""Combine trained models into one model folder that translates as an ensemble."""

from dataclasses import replace

from nmt.models.ensemble import Ensemble
from nmt.plan.arguments import training
from nmt.plan.store import FORMAT, MODEL, SCORES
from nmt.stages.context import Context
from nmt.storage import write_json


def run(job: Context, given: training.Ensemble) -> None:
    loaded = Ensemble.load([folder / MODEL for folder in given.members], given.weights)
    models = replace(loaded, decoding=given.decoding)
    if len(models.members) == 1:
        replace(models.members[0], decoding=given.decoding).save(job.output / MODEL)
    else:
        models.save(job.output / MODEL)
    # There are no checkpoints to select among, so the list of their scores is empty.
    write_json(job.output / SCORES, {"scores": []}, FORMAT)
    parameters = sum(p.numel() for model in models.members for p in model.network.parameters())
    job.journal.params({"parameters": parameters})
