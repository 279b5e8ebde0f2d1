"""Prints how time, memory and files grow with the size of an experiment. Times are CPU seconds."""

import tempfile
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

PARTS = ("planning", "relay", "memory", "report", "documents")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            figures = import_module(f"benchmarks.growth.{part}").measure(Path(folder))
        for name, value in figures.items():
            print(f"{part}: {name}: {value:.4g}", flush=True)


if __name__ == "__main__":
    main()
