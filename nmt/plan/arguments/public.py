"""The stages that make a Hugging Face model ready for use."""

from pathlib import Path

from nmt.corpus.files import InputFile
from nmt.plan.arguments.base import Arguments, Resources
from nmt.settings.decoding import Decoding
from nmt.settings.languages import Languages


class Fetch(Arguments):
    stage, version = "fetch", 1
    resources = Resources(mem_mb=2000, minutes=240, is_local=True)  # it may need the network
    operational = frozenset({"folder"})

    hub: str | None = None
    """The model's name on Hugging Face's hub, perhaps with `@revision`. Else it is in `folder`."""
    folder: Path = Path()
    files: dict[str, InputFile] = {}
    """The files to take from that folder, by name."""


class Configure(Arguments):
    stage, version = "configure", 1
    resources = Resources(mem_mb=2000, minutes=30, is_local=True)
    operational = frozenset({"name"})

    model: Path
    name: str
    """The model, as the configuration names it."""
    languages: Languages
    prompt: str | None = None
    placeholders: bool = False
    protect: list[str] | None = None
    is_start: bool = False
    """Whether it is to be fine-tuned. A language that the model lacks is then added."""
    decoding: Decoding | None = None
