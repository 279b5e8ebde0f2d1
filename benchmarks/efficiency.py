"""Training speed as a share of the matrix-multiply rate: `python -m benchmarks.efficiency DIR`."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import machine, training
from benchmarks.corpus import prepare
from nmt.settings.model import Preset

CASES: list[tuple[Preset, int]] = [("tiny", 1), ("tiny", 8), ("base", 1), ("base", 8)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multi30k", type=Path, help="the folder that holds task1/tok")
    parser.add_argument("--seconds", type=float, default=30, help="of each timing")
    given = parser.parse_args()

    print(machine.describe())
    for preset, joined in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            data = prepare(given.multi30k, Path(scratch), joined)
            rate = machine.matrix_multiply_rate()
            speed = training.time_training(data, preset, given.seconds).tokens_per_second
            share = speed * training.operations_per_token(data, preset) / rate
        print(
            f"{preset}, {joined} captions a line: {speed:,.0f} tokens/s, "
            f"{share:.0%} of {rate / 1e9:.0f} GFLOP/s"
        )


if __name__ == "__main__":
    main()
