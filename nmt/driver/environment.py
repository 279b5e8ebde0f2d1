"""The conda environments in which the rules run under `--sdm conda`."""

import re
from importlib import metadata
from pathlib import Path

from nmt.driver.bundle import ENVIRONMENT
from nmt.plan.store import Store
from nmt.storage import replacing

_TORCH_INDEX = "https://download.pytorch.org/whl"


def conda_environment(store: Store, name: str = "nmt") -> Path:
    """The path of a conda environment file from `envs/`.

    If the installed torch is a specific CUDA build, this returns a copy of the file that asks for
    the same build. A user with an older driver then has to choose the build only once.
    """
    original = ENVIRONMENT.with_stem(name)
    build = metadata.version("torch").partition("+")[2]
    if not re.fullmatch(r"cu\d+", build):
        return original
    text = re.sub(
        r"^( +- )torch==.*$",
        rf"\g<0>+{build}\n\1--extra-index-url {_TORCH_INDEX}/{build}",
        original.read_text("utf-8"),
        flags=re.MULTILINE,
    )
    copy = store.root.absolute() / f"{name}.{build}.yaml"
    if not (copy.exists() and copy.read_text("utf-8") == text):
        with replacing(copy) as draft:
            draft.write_text(text, "utf-8")
    return copy
