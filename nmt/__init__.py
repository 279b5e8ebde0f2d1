"""A machine translation training pipeline."""

from importlib import import_module
from typing import TYPE_CHECKING

from nmt.errors import UserError

if TYPE_CHECKING:
    from nmt.decoding.translator import Translator
    from nmt.report.results import read_results

__all__ = ["Translator", "UserError", "read_results"]
__version__ = "0.1.0"

# These names are imported on first use. They load torch or pandas, which would slow down every
# start of Snakemake.
_ON_DEMAND = {"Translator": "nmt.decoding.translator", "read_results": "nmt.report.results"}


def __getattr__(name: str) -> object:
    if name in _ON_DEMAND:
        return getattr(import_module(_ON_DEMAND[name]), name)
    raise AttributeError(f"module 'nmt' has no attribute {name!r}")
