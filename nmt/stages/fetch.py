"""Copy a Hugging Face model into the store, from the hub or from a folder.

Later jobs then need neither the network nor the original. The model's type is checked in its
`config.json` first, so the weights of an unsupported model are never downloaded.
"""

from pathlib import Path

from nmt.errors import UserError
from nmt.models.hub import Repository
from nmt.plan.arguments.public import Fetch
from nmt.plan.store import FETCHED, FORMAT, MODEL
from nmt.settings.public import SMALL_FILES, WEIGHT_FILES, family_of, read_config
from nmt.stages.context import Context
from nmt.stages.copying import copy_files
from nmt.storage import write_json
from nmt.text.huggingface.library import transformers


def run(job: Context, given: Fetch) -> None:
    model = job.output / MODEL
    model.mkdir()
    if given.hub:
        repository = Repository(given.hub)
        if not repository.copy(["config.json"], model):
            raise UserError(
                f"{given.hub} has no config.json, so it is not a whole model in Hugging Face's "
                "format. For adapters or GGUF files, name the model that they were made from."
            )
        _check_type(model, given.hub)
        repository.copy(SMALL_FILES, model)
        repository.copy_first(WEIGHT_FILES, model)
        origin = str(repository)
    else:
        _check_type(given.folder, given.folder)
        copy_files(given.files, model)
        origin = given.folder.name
    if not any(file for pattern in WEIGHT_FILES for file in model.glob(pattern)):
        raise UserError(
            f"{given.hub or given.folder} has no weights: neither model.safetensors nor "
            "pytorch_model.bin. If it is a converted copy, name the original model instead."
        )
    write_json(job.output / FETCHED, {"origin": origin}, FORMAT)
    job.journal.params({"public_model": origin})
    job.journal.notice(f"Fetched {origin}.")


def _check_type(folder: Path, name: object) -> None:
    family_of(config := read_config(folder), name)
    if config.get("model_type") not in transformers().CONFIG_MAPPING:
        raise UserError(
            f"{name} has the type {config.get('model_type')!r}, which the installed transformers "
            "does not support, and nmt does not run code that comes with a model. Upgrade "
            "transformers, or use the model through `command`."
        )
