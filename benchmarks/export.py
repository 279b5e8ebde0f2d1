"""A model beside its CTranslate2 exports: `python -m benchmarks.export MULTI30K MODEL`."""

import tempfile
import time
from pathlib import Path
from statistics import median

from sacrebleu import corpus_bleu

from benchmarks import machine, options
from benchmarks.corpus import raw_set
from nmt import Translator
from nmt.errors import exit_on_user_error
from nmt.hardware import tune_process
from nmt.models.ctranslate2 import export
from nmt.models.folder import TranslationModel


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("model", type=Path, help="a model folder, trained on task1/raw")
    parser.add_argument("--rounds", type=int, default=3, help="in which they take turns")
    given = parser.parse_args()

    print(machine.describe())
    tune_process(machine.CORES)
    sources, references = raw_set(given.multi30k, "val")
    with tempfile.TemporaryDirectory() as scratch:
        folders = {"torch": given.model} | {
            name: Path(scratch, name) for name in ("float32", "int8")
        }
        for weights in ("float32", "int8"):
            export(TranslationModel.load(given.model), weights, folders[weights])
        greedy = {
            name: Translator(f, device="cpu", method="greedy").translate(sources)
            for name, f in folders.items()
        }
        translators = {name: Translator(folder, device="cpu") for name, folder in folders.items()}
    seconds: dict[str, list[float]] = {name: [] for name in folders}
    scores = {}
    for name in [*translators] * given.rounds:
        began = time.monotonic()
        lines = translators[name].translate(sources)
        seconds[name].append(time.monotonic() - began)
        scores[name] = corpus_bleu(lines, [references]).score
    for name in folders:
        speed = median(seconds["torch"]) / median(seconds[name])
        same = sum(
            ours == theirs for ours, theirs in zip(greedy["torch"], greedy[name], strict=True)
        )
        print(
            f"{name}: {scores[name]:.2f} BLEU, {speed:.2f} × as fast, {same:,} of "
            f"{len(sources):,} greedy lines the same"
        )


if __name__ == "__main__":
    with exit_on_user_error():
        main()
