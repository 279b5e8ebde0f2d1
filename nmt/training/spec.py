"""Everything that a worker needs to know about a training."""

from pathlib import Path

from pydantic import BaseModel

from nmt.settings.augmentation import Augmentation
from nmt.settings.decoding import Scoring
from nmt.settings.model import Model
from nmt.settings.training import Checkpoints, Training, Validation


class CorpusSpec(BaseModel):
    binarized: list[Path]
    """Its shards."""
    weight: float = 1.0
    repeat: int = 1
    synthetic: bool = False
    tagged: bool = False


class TrainingSpec(BaseModel, extra="forbid"):
    corpora: list[CorpusSpec]
    dev: Path
    text: Path
    reverse: bool = False
    augmentation: Augmentation = Augmentation()
    model: Model = Model()
    training: Training = Training()
    validation: Validation = Validation()
    checkpoints: Checkpoints = Checkpoints()
    scoring: Scoring = Scoring()
    seed: int = 1

    output: Path
    state: Path
    journal: Path
    deadline: float | None = None
    """When to save and stop, as a Unix time."""
