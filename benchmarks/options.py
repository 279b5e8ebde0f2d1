"""The arguments that benchmarks share."""

import argparse
from pathlib import Path


def parser(description: str | None) -> argparse.ArgumentParser:
    with_defaults = argparse.ArgumentDefaultsHelpFormatter
    return argparse.ArgumentParser(description=description, formatter_class=with_defaults)


def on_multi30k(description: str | None, with_marian: bool = False) -> argparse.ArgumentParser:
    made = parser(description)
    made.add_argument("multi30k", type=multi30k, help="the data/ folder of multi30k/dataset")
    if with_marian:
        installs = "the folder that Marian is installed into, from PyPI"
        made.add_argument("--cache", type=Path, default=Path(".venv"), help=installs)
    return made


def add_precision(made: argparse.ArgumentParser) -> None:
    made.add_argument("--precision", choices=["auto", "float32"], default="auto", help="of nmt")


def new_folder(given: str) -> Path:
    """A run that went on from an earlier one would look faster than it is."""
    if Path(given).exists():
        raise argparse.ArgumentTypeError(f"{given} exists. Name a new folder.")
    return Path(given).absolute()


def multi30k(given: str) -> Path:
    if not Path(given, "task1/raw/train.en.gz").exists():
        raise argparse.ArgumentTypeError(f"{given} is not the data/ folder of multi30k/dataset.")
    return Path(given).absolute()
