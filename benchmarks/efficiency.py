"""Training's share of the matrix-multiply rate: `python -m benchmarks.efficiency MULTI30K`."""

import tempfile
from pathlib import Path

from benchmarks import machine, options, training
from benchmarks.corpus import prepare_tokenized
from nmt.architectures.base import Preset
from nmt.settings.model import Model

CASES: list[tuple[Preset, int]] = [("tiny", 1), ("tiny", 8), ("base", 1), ("base", 8)]


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="of each timing")
    options.add_precision(parser)
    given = parser.parse_args()

    print(machine.describe())
    for preset, joined in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            data = prepare_tokenized(given.multi30k, Path(scratch), joined)
            settings = training.on_cpu(preset, given.precision)
            rate = machine.matrix_multiply_rate(settings.precision)
            model = Model(preset=preset, dropout=0.3)
            timing = training.time_training(data, model, settings, given.seconds)
            speed = timing.tokens_per_second
            share = speed * training.operations_per_token(data, preset) / rate
        print(
            f"{preset}, {joined} captions a line: {speed:,.0f} tokens/s, "
            f"{share:.0%} of {rate / 1e9:.0f} GFLOP/s in {settings.precision}"
        )


if __name__ == "__main__":
    main()
