"""Copy a sentence encoder into the store, so that later jobs need no network."""

from pathlib import Path

from nmt.errors import UserError
from nmt.extras import check_installed
from nmt.models.hub import Repository
from nmt.plan.arguments.alignment import FetchEncoder
from nmt.plan.store import FETCHED, FORMAT, MODEL
from nmt.settings.alignment import ENCODER_FILES
from nmt.stages.context import Context
from nmt.stages.copying import copy_files
from nmt.storage import remove, write_json


def run(job: Context, given: FetchEncoder) -> None:
    try:
        origin = _copy(given, job.output / MODEL)
    except UserError as error:
        if not given.is_optional:
            raise
        remove(job.output / MODEL)
        job.journal.alarm(
            "WARNING: the sentence encoder is unavailable, so documents are aligned without an "
            "encoder, by lengths, spelling and a lexicon learnt from them. The cause: "
            f"{str(error).rstrip('.')}. Once that is fixed, set `align: "
            f"{{encoder: hf:{given.hub}}}` to align them again."
        )
        origin = None
    write_json(job.output / FETCHED, {"origin": origin}, FORMAT)
    job.journal.params({"public_model": origin})


def _copy(given: FetchEncoder, model: Path) -> str:
    """Copy the encoder into the folder `model`, and return the name of its origin."""
    check_installed("transformers", "A sentence encoder", "alignment")
    if given.hub:
        repository = Repository(given.hub)
        if not repository.copy(["modules.json"], model):
            raise UserError(
                f"{given.hub} has no modules.json, so it is not a sentence-transformers model. "
                "Name one that is."
            )
        repository.copy(ENCODER_FILES, model)
        return str(repository)
    copy_files(given.files, model)
    return given.files["modules.json"].path.parent.name
