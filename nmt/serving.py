"""What MLflow loads when it serves a model. `nmt.tracking.models` names this module."""

from typing import Any

import numpy as np

from nmt.decoding.translator import Translator


class _Served:
    def __init__(self, folder: str) -> None:
        self._translator = Translator(folder)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> list[str]:
        """From a list or a column of texts. Each may have many sentences and lines."""
        texts = np.asarray(model_input, dtype=object).flatten()
        return self._translator.translate_texts(
            text if isinstance(text, str) else "" for text in texts
        )


def _load_pyfunc(folder: str) -> _Served:
    return _Served(folder)
