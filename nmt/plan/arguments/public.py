"""Arguments of the stages that fetch a Hugging Face model and make it ready for use."""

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
    """The model's name on Hugging Face's hub, with an optional `@revision`. None for a local model,
    which is in `folder`."""
    folder: Path = Path()
    files: dict[str, InputFile] = {}
    """The files to take from that folder, by name."""


class Configure(Arguments):
    stage, version = "configure", 1
    resources = Resources(mem_mb=2000, minutes=30, is_local=True)
    operational = frozenset({"name"})

    model: Path
    name: str
    """The model's name as written in the configuration, for messages."""
    languages: Languages
    prompt: str | None = None
    placeholders: bool = False
    protect: list[str] | None = None
    is_start: bool = False
    """Whether the model will be fine-tuned. If so, languages that it lacks are added to it."""
    decoding: Decoding | None = None
