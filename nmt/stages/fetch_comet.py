"""Copy a COMET model into the store, with everything that it would download when it loads.

COMET loads its encoder's tokeniser from the hub by name. This stage puts a folder of that name in
the directory in which COMET runs. COMET then uses the folder, so a compute node needs no network.
"""

from pathlib import Path

import yaml

from nmt.errors import UserError
from nmt.models.hub import Repository
from nmt.plan.arguments.outside import FetchComet
from nmt.plan.store import FETCHED, FORMAT, MODEL
from nmt.settings.public import COMET_FILES, SMALL_FILES
from nmt.stages.context import Context
from nmt.stages.copying import copy_files
from nmt.storage import write_json


def run(job: Context, given: FetchComet) -> None:
    model, (settings, weights) = job.output / MODEL, COMET_FILES
    if given.hub:
        repository = Repository(given.hub)
        if not (repository.copy([settings], model) and repository.copy([weights], model)):
            raise UserError(
                f"{given.hub} is not a COMET model: it lacks {settings} or {weights}. Correct "
                "`scoring.comet_model`."
            )
        origin = str(repository)
    else:
        copy_files(given.files, model)
        origin = f"sha256:{given.files[weights].sha256!s:.12}"
    encoder = _encoder_in(model / settings)
    if not Path(encoder).is_absolute():
        Repository(encoder).copy(SMALL_FILES, job.output / encoder)
    write_json(job.output / FETCHED, {"origin": origin}, FORMAT)
    job.journal.params({"public_model": origin})


def _encoder_in(settings: Path) -> str:
    try:
        return str(yaml.load(settings.read_bytes(), yaml.BaseLoader)["pretrained_model"])
    except (yaml.YAMLError, KeyError, TypeError):
        raise UserError(
            f"The {settings.name} of `scoring.comet_model` does not name a `pretrained_model`. "
            "Copy the model's whole folder again."
        ) from None
