"""Training speed and memory beside Marian: `python -m benchmarks.throughput MULTI30K`."""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks import machine, marian, training
from benchmarks.corpus import prepare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multi30k", type=Path, help="the folder that holds task1/tok")
    parser.add_argument("--seconds", type=float, default=30, help="of each timing")
    parser.add_argument("--rounds", type=int, default=3, help="in which the two take turns")
    parser.add_argument("--cache", type=Path, default=Path(".venv"), help="where Marian is kept")
    given = parser.parse_args()

    print(machine.describe())
    python = marian.install(given.cache)
    with tempfile.TemporaryDirectory() as scratch:
        data, speeds, memories = prepare(given.multi30k, Path(scratch)), [], []
        for _ in range(given.rounds):
            ours = training.time_training(data, "tiny", given.seconds)
            theirs = marian.time_training(python, data, given.seconds)
            for name, found in {"nmt": ours, f"Marian {marian.VERSION}": theirs}.items():
                speed, memory = found.tokens_per_second, found.peak_megabytes
                print(f"{name:15}{speed:7,.0f} tokens/s{memory:7,.0f} MB")
            speeds.append(ours.tokens_per_second / theirs.tokens_per_second)
            memories.append(ours.peak_megabytes / theirs.peak_megabytes)
    print(f"Speed: {mean(speeds):.2f} × Marian's ({min(speeds):.2f} to {max(speeds):.2f})")
    print(f"Peak memory: {mean(memories):.2f} × Marian's")


if __name__ == "__main__":
    main()
