"""Take a model into the store, where nothing that happens to the original can reach it."""

import os
import shutil
from pathlib import Path

from nmt.errors import TransientError
from nmt.extras import require
from nmt.models.ensemble import Ensemble
from nmt.models.opus import import_opus
from nmt.plan.arguments.training import Adopt
from nmt.plan.store import MODEL
from nmt.settings import public
from nmt.stages.context import Context


def run(job: Context, given: Adopt) -> None:
    folder, files = given.folder, given.files
    if given.languages:
        import_opus(_fetch(given.hub) if given.hub else folder, given.languages).save(
            job.output / MODEL
        )
    else:
        Ensemble.load([folder])  # so that a fault is named where the user can mend it
        for name, file in files.items():
            (job.output / MODEL / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.path, job.output / MODEL / name)
    for file in files.values():
        file.verify()


def _fetch(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    hub = require("huggingface_hub", "A model from the hub")
    repository, _, revision = name.partition("@")
    try:
        for weights in public.WEIGHTS:
            found = hub.snapshot_download(
                repository, revision=revision or None, allow_patterns=[*public.FILES, weights]
            )
            if Path(found, weights).exists():
                break
    except Exception as error:  # its errors have no common base
        raise TransientError(
            f"Cannot fetch {name} from Hugging Face ({str(error).strip().partition(chr(10))[0]}). "
            "Check the name and the network, or give a folder that holds it."
        ) from None
    return Path(found)
