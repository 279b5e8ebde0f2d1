"""The result of a finished training: its final model, and the weights that it kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmt.storage import read_json, write_json

FORMAT = 2
DESCRIPTION = "kept.json"
STATE = "state.pt"  # the last checkpoint, for a training that starts from this one
TRANSLATIONS = "validations"


@dataclass(frozen=True)
class Trained:
    folder: Path
    candidates: dict[str, list[Any]]
    """For each kind of candidate for the final model, the names to pass to `weights`.

    A name is a step, or an observer's name such as `moving_average`. `last` lists the newest step
    first, and `best` the best one first.
    """

    def weights(self, name: int | str) -> Path:
        """The file with the weights of a step, or with those of the observer of this name."""
        return self.folder / f"weights.{name}.safetensors"

    def save(self) -> None:
        write_json(self.folder / DESCRIPTION, self.candidates, FORMAT)

    @classmethod
    def load(cls, folder: Path) -> "Trained":
        return cls(folder, read_json(folder / DESCRIPTION, FORMAT))
