"""Detects missing and truncated files in a result whose receipt records no file sizes.

Results from the first release have such receipts. The checks rely on each file's format, and read
only headers and JSON descriptions.
"""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

_MODEL = ("model/model.json",)
_REQUIRED = {
    "download": ("file",),
    **dict.fromkeys(("read", "clean", "tokenize", "backtranslate", "distill"), ("corpus.json",)),
    **dict.fromkeys(("subwords", "inherit"), ("text.json",)),
    **dict.fromkeys(("binarize", "synthesize"), ("binarized.json",)),
    **dict.fromkeys(("adopt", "ensemble"), _MODEL),
    "train": ("kept.json", "model.json"),
    "average": ("candidates.json", "last/model.json"),
    "select": (*_MODEL, "scores.json", "translation.txt"),
    "translate": ("translation.txt",),
    "overlap": ("overlap.json",),
    "score": ("scores.json", "statistics.npz"),
    "export": ("model/export.json", "model/model.bin", "model/text.json"),
}


def faults_in(result: Path, stage: str) -> dict[str, str]:
    """What is wrong with each missing or damaged file of a result, by the file's name."""
    required, faults = [result / name for name in _REQUIRED.get(stage, ())], {}
    for file in filter(Path.is_file, result.rglob("*")):
        if not is_whole(file):
            faults[file] = "is cut short"
        elif file.suffix == ".json":
            for other, size in _files_described(file):
                required.append(other)
                if size is not None and other.exists() and other.stat().st_size != size:
                    faults[other] = "is cut short"
    faults |= {file: "is missing" for file in required if not file.exists()}
    return {str(file.relative_to(result)): fault for file, fault in faults.items()}


def is_whole(file: Path) -> bool:
    """False if the file's format shows that the file is truncated."""
    size = file.stat().st_size
    with file.open("rb") as content:
        try:
            match file.suffix:
                case ".json":
                    json.load(content)
                case ".safetensors":
                    length = min(size, int.from_bytes(content.read(8), "little"))
                    tensors = json.loads(content.read(length)).values()
                    end = max(tensor.get("data_offsets", [0])[-1] for tensor in tensors)
                    return size == 8 + length + end
                case ".npz" | ".pt":
                    return zipfile.is_zipfile(content)
                case ".txt" if size:
                    content.seek(size - 1)
                    return content.read() == b"\n"
                case ".txt":
                    return file.name != "translation.txt"
                case ".model" | ".bin" | ".npy":
                    return size > 0
        except ValueError:
            return False
    return True


def _files_described(description: Path) -> Iterator[tuple[Path, int | None]]:
    """Yield the files that must exist beside a JSON description, each with its size if known."""
    folder, values = description.parent, json.loads(description.read_bytes())
    names = []
    match description.name:
        case "model.json" if "weights" in values:
            names = [f"member{n + 1}/model.json" for n in range(len(values["weights"]))]
        case "model.json":
            names = ["model.safetensors", "text.json"]
        case "text.json":
            names = values["segmenters"]
        case "kept.json":
            kept = (steps for steps in values.values() if isinstance(steps, list))
            names = [f"weights.{step}.safetensors" for steps in kept for step in steps]
        case "candidates.json":
            names = [f"{name}/model.json" for name in values["folders"].values()]
        case "corpus.json":
            names = [f"{side}.txt" for side in values["sides"]]
        case "binarized.json":
            for side in ("source", "target"):
                names.append(f"{side}.offsets.npy")
                yield folder / f"{side}.ids", values[f"{side}_tokens"] * int(values["dtype"][-1])
    yield from ((folder / name, None) for name in names)
