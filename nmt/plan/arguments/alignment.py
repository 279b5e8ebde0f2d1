"""Arguments of the stages that align documents, or filter pairs with a sentence encoder."""

from pathlib import Path
from typing import Any

from nmt.corpus.files import InputFile
from nmt.direction import Direction
from nmt.plan.arguments.base import Arguments, Resources, RunsAModel, Value


class FetchEncoder(Arguments):
    stage, version = "fetch_encoder", 1
    resources = Resources(mem_mb=2000, minutes=240, is_local=True)  # it may need the network

    hub: str | None = None
    """The model's name on Hugging Face's hub, or None for a local model, which is in `files`."""
    files: dict[str, InputFile] = {}
    is_optional: bool = False
    """If true, a failed download gives a warning and a result without a model, not an error."""


class DocumentPair(Value):
    name: str
    files: list[InputFile]
    """The source document and its translation."""

    def identity(self) -> Any:
        return super().identity() | {"formats": [file.source.suffix for file in self.files]}


class Align(RunsAModel):
    stage, version = "align", 1
    resources = Resources(mem_mb=6000, minutes=480, cores=1)

    documents: list[DocumentPair]
    """One shard of a corpus's documents."""
    languages: Direction
    encoding: str | None = None
    encoder: Path | None = None

    @property
    def files(self) -> list[InputFile]:
        return [file for document in self.documents for file in document.files]


class Gather(Arguments):
    stage, version = "gather", 1
    resources = Resources(mem_mb=1000, minutes=60, is_local=True)

    shards: list[Path]
    languages: Direction
    min_score: float


class Similarity(RunsAModel):
    stage, version = "similarity", 1
    resources = Resources(mem_mb=6000, minutes=480, cores=1)

    corpus: Path
    encoder: Path
    shard: int
    shards: int


class Threshold(Arguments):
    stage, version = "threshold", 1
    resources = Resources(mem_mb=2000, minutes=60, is_local=True)

    corpus: Path
    scores: list[Path]
    """The results of the `similarity` jobs, one for each shard, in order."""
    min_score: float | None
