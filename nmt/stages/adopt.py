"""Import a model into the store, so that later changes to the original cannot affect the run."""

import tempfile
from pathlib import Path

from nmt.errors import UserError
from nmt.models.ensemble import Ensemble
from nmt.models.hub import Repository
from nmt.models.opus import import_opus
from nmt.plan.arguments.training import Adopt
from nmt.plan.store import MODEL
from nmt.settings import public
from nmt.stages.context import Context
from nmt.stages.copying import copy_files


def run(job: Context, given: Adopt) -> None:
    folder, files = given.folder, given.files
    if given.languages:
        with tempfile.TemporaryDirectory(dir=job.output) as scratch:
            if given.hub:
                job.journal.params({"public_model": _fetch(given.hub, folder := Path(scratch))})
            import_opus(folder, given.languages, given.hub).save(job.output / MODEL)
        for file in files.values():
            file.verify()
    else:
        Ensemble.load([folder])  # check the original, so that an error names the user's files
        copy_files(files, job.output / MODEL)


def _fetch(name: str, folder: Path) -> str:
    """Download a Marian model, and return its name with the commit that was downloaded."""
    repository = Repository(name)
    repository.copy(["config.json"], folder)
    if public.family_of(public.read_config(folder), name) != "marian":
        raise UserError(
            f"{name} is not a Marian model, so it cannot be converted into nmt's own network, and "
            "runs only through transformers. Install transformers if it is missing. Otherwise, "
            "remove the use that needs the conversion: a `combination`, an `ensemble` with nmt's "
            "own models, word-level distillation into one of those, or one of the methods "
            "`scheduled_sampling`, `sampled_softmax`, `bidirectional`, `online_backtranslation` "
            "and `denoising`."
        )
    repository.copy([*public.MARIAN_FILES, "tokenizer_config.json", "README.md"], folder)
    repository.copy_first(public.MARIAN_WEIGHTS, folder)
    return str(repository)
