"""Translating test 2016 with a beam of 5: `python -m benchmarks.decoding MULTI30K DIR`.

Each toolkit's whole command is timed, start-up included. nmt also tokenises and detokenises.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from sacrebleu import corpus_bleu

from benchmarks import experiment, machine, options, race
from benchmarks.corpus import raw_set
from benchmarks.marian import VERSION, Marian
from nmt.text.pipeline import TextPipeline

MARIAN = f"Marian {VERSION}"
EXPORTS = {
    "float32": {"ctranslate2": "float32"},
    "int8": {"ctranslate2": "int8"},
    "shortlist": {"ctranslate2": "int8", "shortlist": True},
}


def main() -> None:
    parser = options.on_multi30k(__doc__, with_marian=True)
    parser.add_argument("folder", type=Path, help="that benchmarks.time_to_quality filled")
    parser.add_argument("--rounds", type=int, default=3, help="in which they take turns")
    given = parser.parse_args()

    if not (given.folder / "marian/model.npz").exists():
        parser.error(f"{given.folder} has no models. Run benchmarks.time_to_quality first.")

    print(machine.describe())
    marian, folder = Marian(given.cache), given.folder.absolute()
    sources, references = raw_set(given.multi30k, "test_2016_flickr")
    text = TextPipeline.load(folder / "marian/text")
    ids = [text.source.encode(line) for line in sources]
    commands: dict[str, Callable[[], list[Any]]] = {
        MARIAN: partial(marian.translate, folder / "marian/model.npz", ids)
    }
    for name, model in models_of_nmt(given.multi30k, folder / "nmt").items():
        commands[name] = partial(translate, model, sources)

    seconds: dict[str, list[float]] = {name: [] for name in commands}
    outputs = {}
    for name in [*commands] * given.rounds:
        began = time.monotonic()
        outputs[name] = commands[name]()
        seconds[name].append(time.monotonic() - began)
    outputs[MARIAN] = [*map(text.target.decode, outputs[MARIAN])]

    for name, taken in seconds.items():
        ratios = [theirs / ours for theirs, ours in zip(seconds[MARIAN], taken, strict=True)]
        bleu = corpus_bleu(outputs[name], [references])  # or short output could pass for speed
        print(
            f"{name:15}{median(taken):4.1f} s, {median(ratios):.2f} × Marian's speed "
            f"({min(ratios):.2f} to {max(ratios):.2f}), {bleu.score:.1f} BLEU, "
            f"{bleu.sys_len:,} words"
        )


def models_of_nmt(multi30k: Path, folder: Path) -> dict[str, Path]:
    """The race's model and its exports. The added systems reuse the race's training."""
    systems = {"baseline": {}, **{name: {"export": export} for name, export in EXPORTS.items()}}
    config = experiment.on_raw_multi30k(multi30k, **race.NMT_RECIPE, systems=systems)
    store = experiment.run(config, folder)
    exports = {name: store.output / name / "ctranslate2" for name in EXPORTS}
    return {"torch": store.model("baseline"), **exports}


def translate(model: Path, sources: list[str]) -> list[str]:
    command = [sys.executable, "-m", "nmt", "translate", str(model), "--beam=5", "--device=cpu"]
    command.append(f"--threads={machine.CORES}")
    return subprocess.check_output(command, input="\n".join(sources), encoding="utf-8").splitlines()


if __name__ == "__main__":
    main()
