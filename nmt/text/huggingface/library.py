"""Importing `transformers`, which is an optional dependency."""

import os
from types import ModuleType

from nmt.extras import require


def transformers() -> ModuleType:
    """Import the library, and turn off its telemetry, progress bars and warnings."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    library = require("transformers", "A Hugging Face model")
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    return library
