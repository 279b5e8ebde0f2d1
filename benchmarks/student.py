"""The student of `config/student.yaml` beside its teachers, on one core.

`python -m benchmarks.student MULTI30K RESULTS`. Loading is not counted.
"""

import time
from pathlib import Path
from statistics import median

from sacrebleu import corpus_bleu

from benchmarks import machine, options
from benchmarks.corpus import raw_set
from nmt import Translator
from nmt.errors import exit_on_user_error
from nmt.hardware import tune_process

EXPORT = "student/ctranslate2"
MODELS = ("member/model", "deep/model", "student/model", EXPORT)  # each with its own search


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("results", type=Path, help="the output folder of config/student.yaml")
    parser.add_argument("--rounds", type=int, default=3, help="in which the models take turns")
    given = parser.parse_args()

    print(machine.describe(cores=1))
    tune_process(1)
    sources, references = raw_set(given.multi30k, "test_2016_flickr")
    seconds: dict[str, list[float]] = {name: [] for name in MODELS}
    bleu = {}
    for name in MODELS * given.rounds:
        # A new translator for each round, since one that is reused has cached the text's words.
        translator, began = Translator(given.results / name, device="cpu"), time.monotonic()
        lines = translator.translate(sources)
        seconds[name].append(time.monotonic() - began)
        bleu[name] = corpus_bleu(lines, [references]).score

    words = sum(len(source.split()) for source in sources)
    for name in MODELS:
        taken = median(seconds[name])
        print(
            f"{name:20} {bleu[name]:.2f} BLEU on test, {words / taken:6,.0f} words/s; "
            f"the student's export is {taken / median(seconds[EXPORT]):.1f} × as fast"
        )


if __name__ == "__main__":
    with exit_on_user_error():
        main()
