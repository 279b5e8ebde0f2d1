"""Put trained models into one folder that translates with them all."""

from dataclasses import replace
from pathlib import Path

from nmt.models.ensemble import Ensemble
from nmt.plan.store import FORMAT, MODEL, SCORES
from nmt.settings.decoding import Decoding
from nmt.stages.context import Context
from nmt.storage import write_json


def run(job: Context, members: list[Path], weights: list[float] | None, decoding: Decoding) -> None:
    loaded = Ensemble.load([folder / MODEL for folder in members], weights)
    models = replace(loaded, decoding=decoding)
    if len(models.members) == 1:
        replace(models.members[0], decoding=decoding).save(job.output / MODEL)
    else:
        models.save(job.output / MODEL)
    write_json(job.output / SCORES, {"scores": []}, FORMAT)  # it has no checkpoints to choose among
    parameters = sum(p.numel() for model in models.members for p in model.network.parameters())
    job.journal.params({"parameters": parameters})
