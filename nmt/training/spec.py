"""Everything that a worker needs to know about a training."""

from pathlib import Path

from pydantic import BaseModel

from nmt.settings.augmentation import Augmentation
from nmt.settings.decoding import Scoring
from nmt.settings.methods import Methods
from nmt.settings.model import Model
from nmt.settings.training import Training
from nmt.settings.watching import Checkpoints, Validation


class CorpusSpec(BaseModel):
    binarized: list[Path]
    """The folders of its shards."""
    weight: float = 1.0
    repeat: int = 1
    share: float | None = None
    """If set, it replaces `repeat`: an epoch has `share` × the real pairs from this corpus."""
    synthetic: bool = False
    """Whether it is left out of the real pairs, by which the model is sized."""
    tagged: bool = False


class StartSpec(BaseModel):
    folder: Path
    optimizer: bool = False
    data_position: bool = False
    frozen: list[str] = []


class MemberSpec(BaseModel):
    folder: Path
    frozen: bool = False


class CombinationSpec(BaseModel):
    method: str = "mean"
    width: int | None = None


class TrainingSpec(BaseModel, extra="forbid"):
    corpora: list[CorpusSpec]
    dev: Path
    text: Path
    reverse: bool = False
    augmentation: Augmentation = Augmentation()
    model: Model = Model()
    start: StartSpec | None = None
    members: list[MemberSpec] = []
    combination: CombinationSpec = CombinationSpec()
    methods: Methods = Methods()
    monolingual: dict[str, list[Path]] = {}
    """Binarized monolingual corpora, by method and side, as in `denoising.target`."""
    teachers: list[Path] = []
    monitored: dict[str, Path] = {}
    import_from: list[Path] = []
    """Folders that hold plugins."""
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
