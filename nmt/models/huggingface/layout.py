"""The layout of a Hugging Face model's folder: its usual files, plus `model.json` and `text.json`.

During fine-tuning, a folder holds links to the original weights, and one file with only the weights
that train. Nothing here loads a model.
"""

from pathlib import Path
from typing import Any

from nmt.models.description import DESCRIPTION, FORMAT, write_description
from nmt.settings.decoding import Decoding
from nmt.settings.public import NETWORK_FILES, family_of, read_config
from nmt.storage import link_or_copy, read_json
from nmt.text.pipeline import HUGGING_FACE, TextPipeline

TRAINED = "trained.safetensors"


def is_hugging_face(folder: Path) -> bool:
    """Whether a model folder holds a network that runs through `transformers`."""
    if not (folder / DESCRIPTION).is_file():
        return False
    architecture = read_json(folder / DESCRIPTION, FORMAT).get("architecture", {})
    return architecture.get("name") == HUGGING_FACE


def architecture_in(folder: Path) -> dict[str, Any]:
    """The architecture of a Hugging Face model, from `model.json` or else from `config.json`."""
    if is_hugging_face(folder):
        return read_json(folder / DESCRIPTION, FORMAT)["architecture"]
    config = read_config(folder)
    width = next((config[n] for n in ("d_model", "hidden_size", "n_embd") if n in config), 1024)
    return {"name": HUGGING_FACE, "family": family_of(config, folder), "width": width}


def link_network(original: Path, folder: Path) -> None:
    """Hard-link the weights and the configuration from `original` into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in {file for pattern in NETWORK_FILES for file in original.glob(pattern)}:
        link_or_copy(file, folder / file.name)


def describe(
    folder: Path, architecture: dict[str, Any], text: TextPipeline, decoding: Decoding
) -> None:
    """Add the tokeniser and nmt's own files to a folder that already has the weights."""
    text.save(folder)
    description = {"architecture": architecture, "decoding": decoding.identity()}
    write_description(folder / DESCRIPTION, description)
