"""Training speed and memory beside Marian: `python -m benchmarks.throughput MULTI30K`."""

import tempfile
from pathlib import Path
from statistics import mean

from benchmarks import machine, options, training
from benchmarks.corpus import prepare_tokenized
from benchmarks.marian import VERSION, Marian
from nmt.settings.model import Model


def main() -> None:
    parser = options.on_multi30k(__doc__, with_marian=True)
    parser.add_argument("--seconds", type=float, default=30, help="of each timing")
    options.add_precision(parser)
    parser.add_argument("--rounds", type=int, default=3, help="in which the two take turns")
    given = parser.parse_args()

    settings = training.on_cpu("tiny", given.precision)
    print(f"{machine.describe()}; nmt in {settings.precision}, Marian in float32")
    marian, model = Marian(given.cache), Model(preset="tiny", dropout=0.3)
    with tempfile.TemporaryDirectory() as scratch:
        data, speeds, memories = prepare_tokenized(given.multi30k, Path(scratch)), [], []
        for _ in range(given.rounds):
            ours = training.time_training(data, model, settings, given.seconds)
            theirs = marian.time_training(data, given.seconds)
            for name, found in {"nmt": ours, f"Marian {VERSION}": theirs}.items():
                speed, memory = found.tokens_per_second, found.peak_megabytes
                print(f"{name:15}{speed:7,.0f} tokens/s{memory:7,.0f} MB")
            speeds.append(ours.tokens_per_second / theirs.tokens_per_second)
            memories.append(ours.peak_megabytes / theirs.peak_megabytes)
        validating = training.time_training(data, model, settings, given.seconds, validate_every=10)
    print(f"Speed: {mean(speeds):.2f} × Marian's ({min(speeds):.2f} to {max(speeds):.2f})")
    print(f"Peak memory: {mean(memories):.2f} × Marian's")
    peak = validating.peak_megabytes
    print(f"If nmt also validates: {peak:,.0f} MB, {peak / theirs.peak_megabytes:.2f} × Marian's")


if __name__ == "__main__":
    main()
