"""The conda environment in which the rules run under `--sdm conda`."""

import re
from importlib import metadata
from pathlib import Path

from nmt.driver.bundle import ENVIRONMENT
from nmt.plan.store import Store
from nmt.storage import replacing

_TORCH_INDEX = "https://download.pytorch.org/whl"


def conda_environment(store: Store) -> Path:
    """`envs/nmt.yaml`, or a copy of it that asks for the CUDA build of the torch installed here.

    A user who needs another build than PyPI's, for an older driver, then chooses it only once.
    """
    build = metadata.version("torch").partition("+")[2]
    if not re.fullmatch(r"cu\d+", build):
        return ENVIRONMENT
    text = re.sub(
        r"^( +- )torch==.*$",
        rf"\g<0>+{build}\n\1--extra-index-url {_TORCH_INDEX}/{build}",
        ENVIRONMENT.read_text("utf-8"),
        flags=re.MULTILINE,
    )
    copy = store.root.absolute() / f"nmt.{build}.yaml"
    if not (copy.exists() and copy.read_text("utf-8") == text):
        with replacing(copy) as draft:
            draft.write_text(text, "utf-8")
    return copy
