"""Arguments of the stages that use outside translations, translation programs and metrics."""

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
    """The folder of the configuration file, in which the command runs."""


class Measure(Arguments):
    stage, version = "measure", 1
    resources = Resources(mem_mb=8000, minutes=120, cores=1)
    operational = frozenset({"metric", "folder"})

    metric: str
    """The metric's name in `scoring.commands`."""
    command: str
    translation: Path
    test_set: EvaluationText
    rejoin: bool = False
    """Whether the references are split into subwords, which must be joined before scoring."""
    folder: Path = Path()
    """The folder of the configuration file, in which the command runs."""


class FetchComet(Arguments):
    stage, version = "fetch_comet", 1
    resources = Resources(mem_mb=2000, minutes=240, is_local=True)  # it may need the network

    hub: str | None = None
    """The model's name on Hugging Face's hub, or None for a local model, which is in `files`."""
    files: dict[str, InputFile] = {}


class Comet(Arguments):
    stage, version = "comet", 1
    resources = Resources(mem_mb=12000, minutes=120, cores=1)

    model: Path
    translation: Path
    test_set: EvaluationText
    rejoin: bool = False
