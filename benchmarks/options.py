"""The arguments that benchmarks share."""

import argparse
from pathlib import Path


def on_multi30k(description: str | None, with_marian: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("multi30k", type=_multi30k, help="holds task1/")
    if with_marian:
        parser.add_argument("--cache", type=Path, default=Path(".venv"), help="keeps Marian")
    return parser


def new_folder(given: str) -> Path:
    """A run that went on from an earlier one would look faster than it is."""
    if Path(given).exists():
        raise argparse.ArgumentTypeError(f"{given} exists. Name a new folder.")
    return Path(given).absolute()


def _multi30k(given: str) -> Path:
    if not Path(given, "task1").is_dir():
        raise argparse.ArgumentTypeError(f"{given} has no task1/. Name multi30k/dataset's data/.")
    return Path(given).absolute()
