"""A model's size and translation speed, which the report shows beside its scores."""

from collections.abc import Iterable
from pathlib import Path

_WEIGHTS = ("*.safetensors", "model.bin")


def cost_of(folder: Path, sources: Iterable[str], seconds: float) -> dict[str, float]:
    """The size of a model's weights, and its speed on sources that took `seconds` to translate."""
    size = sum(file.stat().st_size for pattern in _WEIGHTS for file in folder.rglob(pattern))
    words = sum(len(source.split()) for source in sources)
    return {"model_bytes": size, "words_per_second": words / seconds}
