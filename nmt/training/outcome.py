"""What a finished training leaves: its final model, and the weights that it kept."""

from dataclasses import dataclass
from pathlib import Path

from nmt.storage import read_json, write_json

FORMAT = 1
DESCRIPTION = "kept.json"
STATE = "state.pt"  # the last checkpoint, for a training that starts from this one


@dataclass(frozen=True)
class Trained:
    folder: Path
    last: list[int]
    """Steps, the newest first."""
    best: list[int]
    """Steps, the best first."""

    def weights(self, step: int) -> Path:
        return self.folder / f"weights.{step}.safetensors"

    def save(self) -> None:
        write_json(self.folder / DESCRIPTION, {"last": self.last, "best": self.best}, FORMAT)

    @classmethod
    def load(cls, folder: Path) -> "Trained":
        return cls(folder, **read_json(folder / DESCRIPTION, FORMAT))
