"""The arguments that benchmarks share."""

import argparse
from pathlib import Path


def on_multi30k(description: str | None, with_marian: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("multi30k", type=lambda p: Path(p).absolute(), help="holds task1/")
    if with_marian:
        parser.add_argument("--cache", type=Path, default=Path(".venv"), help="keeps Marian")
    return parser
