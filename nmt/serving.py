"""The wrapper through which MLflow serves a model.

`nmt.tracking.models` records this module as the loader of each model that it logs.
"""

from pathlib import Path
from typing import Any

import numpy as np

from nmt.decoding.translator import Translator
from nmt.hardware import choose_device
from nmt.models.ensemble import Ensemble


class _Served:
    def __init__(self, folder: str) -> None:
        self._models = Ensemble.load([Path(folder)], device=choose_device("auto"))

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> list[str]:
        """Translate a list or a column of texts. Each may have many sentences and lines.

        The params `source` and `target` choose the direction of a multilingual model.
        """
        source, target = ((params or {}).get(side) or None for side in ("source", "target"))
        translator = Translator(self._models, source=source, target=target)
        texts = np.asarray(model_input, dtype=object).flatten()
        return translator.translate_texts(text if isinstance(text, str) else "" for text in texts)


def _load_pyfunc(folder: str) -> _Served:
    return _Served(folder)
