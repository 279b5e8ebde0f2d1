"""The GPU tests, then training speed on one GPU: `python -m benchmarks.gpu`.

It needs no corpus, and neither Snakemake nor MLflow.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from benchmarks import options, plain, training
from benchmarks.corpus import generate
from nmt.hardware import tune_process, unless_out_of_memory
from nmt.settings.model import PRESETS, Model
from nmt.settings.training import Training

TESTS = Path(__file__).parents[1] / "tests/training/test_accelerated.py"
_REHEARSAL = "--device cpu --preset tiny --batch-tokens 256 --seconds 1"


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("--preset", choices=PRESETS, default="big")
    parser.add_argument("--batch-tokens", type=int, default=32768)
    parser.add_argument("--seconds", type=float, default=30, help="of each timing")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    parser.add_argument("--no-tests", action="store_true")
    given = parser.parse_args()

    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    if given.device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"torch finds no GPU. To rehearse without one, add: {_REHEARSAL}")
    device = torch.device(given.device)
    tests = [sys.executable, "-m", "pytest", "--quiet", str(TESTS), "-k", given.device]
    failed = not given.no_tests and subprocess.run(tests, check=False).returncode != 0

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "A rehearsal on a CPU"
    print(f"{name}, torch {torch.__version__}, {given.preset}, {given.batch_tokens:,} tokens")
    with tempfile.TemporaryDirectory() as scratch:
        data = generate(Path(scratch))
        # On a GPU each report waits for the device, so they keep their usual distance.
        every = Training().log_every if device.type == "cuda" else 1
        settings = Training(batch_tokens=given.batch_tokens, device=given.device, log_every=every)
        model = Model(preset=given.preset, dropout=0.1)
        ours = training.time_training(data, model, settings, given.seconds).tokens_per_second
        print(f"nmt: {ours:,.0f} target tokens/s", flush=True)
        tune_process(None)
        theirs = unless_out_of_memory(
            plain.tokens_per_second, data, given.preset, given.batch_tokens, device, given.seconds
        )
    if theirs is None:
        sys.exit("nn.Transformer does not fit in memory. Lower --batch-tokens.")
    print(f"nn.Transformer: {theirs:,.0f}. nmt is {ours / theirs:.2f} × as fast.")
    sys.exit("Some tests failed: see above." if failed else 0)


if __name__ == "__main__":
    main()
