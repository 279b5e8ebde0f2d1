"""Importing `transformers`, which is an extra."""

import os
from types import ModuleType

from nmt.extras import require


def transformers() -> ModuleType:
    """The library, without its telemetry, progress bars and advice."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    library = require("transformers", "A Hugging Face model")
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    return library
