"""The stages that use other people's work: their translations, their programs and their metrics."""

from pathlib import Path

from nmt.corpus.files import InputFile
from nmt.plan.arguments.base import Arguments, EvaluationText, Resources


class Collect(Arguments):
    stage, version = "collect", 1
    resources = Resources(mem_mb=1000, minutes=10, is_local=True)

    file: InputFile
    test_set: EvaluationText


class Call(Arguments):
    stage, version = "call", 1
    resources = Resources(mem_mb=4000, minutes=480, is_local=True)  # it may need the network
    operational = frozenset({"folder"})

    command: str
    test_set: EvaluationText
    folder: Path = Path()
    """The configuration's folder, in which the command runs."""


class Measure(Arguments):
    stage, version = "measure", 1
    resources = Resources(mem_mb=8000, minutes=120, cores=1)
    operational = frozenset({"metric", "folder"})

    metric: str
    """The user's name for it."""
    command: str
    translation: Path
    test_set: EvaluationText
    rejoin: bool = False
    """Whether to join the subwords in the references."""
    folder: Path = Path()
    """The configuration's folder, in which the command runs."""


class FetchComet(Arguments):
    stage, version = "fetch_comet", 1
    resources = Resources(mem_mb=2000, minutes=240, is_local=True)  # it may need the network

    hub: str | None = None
    """The model's name on Hugging Face's hub. Else it consists of `files`."""
    files: dict[str, InputFile] = {}


class Comet(Arguments):
    stage, version = "comet", 1
    resources = Resources(mem_mb=12000, minutes=120, cores=1)

    model: Path
    translation: Path
    test_set: EvaluationText
    rejoin: bool = False
