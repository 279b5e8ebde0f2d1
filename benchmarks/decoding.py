"""Translating test 2016 with a beam of 5: `python -m benchmarks.decoding MULTI30K DIR`.

Each toolkit's whole command is timed, start-up included. nmt also tokenises and detokenises.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from sacrebleu import corpus_bleu

from benchmarks import machine, options
from benchmarks.corpus import raw_set
from benchmarks.marian import VERSION, Marian
from nmt.text.pipeline import TextPipeline


def main() -> None:
    parser = options.on_multi30k(__doc__, with_marian=True)
    parser.add_argument("folder", type=Path, help="that benchmarks.time_to_quality filled")
    parser.add_argument("--rounds", type=int, default=3, help="in which the two take turns")
    given = parser.parse_args()

    if not (given.folder / "marian/model.npz").exists():
        parser.error(f"{given.folder} has no models. Run benchmarks.time_to_quality first.")

    print(machine.describe())
    marian, folder = Marian(given.cache), given.folder.absolute()
    sources, references = raw_set(given.multi30k, "test_2016_flickr")
    text = TextPipeline.load(folder / "marian/text")
    ids = [text.source.encode(line) for line in sources]
    command = [sys.executable, "-m", "nmt", "translate", f"{folder}/nmt/results/baseline/model"]
    command += ["--beam=5", "--device=cpu", f"--threads={machine.CORES}"]

    ratios = []
    for _ in range(given.rounds):
        began = time.monotonic()
        lines = subprocess.check_output(command, input="\n".join(sources), encoding="utf-8")
        between = time.monotonic()
        found = marian.translate(folder / "marian/model.npz", ids)
        ours, theirs = between - began, time.monotonic() - between
        print(f"nmt {ours:.1f} s, Marian {VERSION} {theirs:.1f} s, for {len(sources):,} sentences")
        ratios.append(theirs / ours)
    outputs = {"nmt": lines.splitlines(), "Marian": [*map(text.target.decode, found)]}
    for name, output in outputs.items():  # so that shorter output cannot pass for speed
        print(name, corpus_bleu(output, [references]))
    print(f"Speed: {median(ratios):.2f} × Marian's ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
