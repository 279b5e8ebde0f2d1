"""Searching with CTranslate2, by the rules of `Search`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from nmt.decoding.guided import Guide
from nmt.decoding.hypotheses import Hypothesis
from nmt.decoding.search import Source, hypotheses_for
from nmt.errors import UserError
from nmt.extras import require
from nmt.models.ctranslate2 import MAX_POSITIONS, names_in
from nmt.settings.decoding import Decoding
from nmt.text.pipeline import TextPipeline

_BATCH_SENTENCES = 64


class ExportedSearch:
    """The search of an export of one of nmt's own Transformers."""

    _engine_class = "Translator"

    def __init__(self, folder: Path, text: TextPipeline, settings: Decoding, device: str) -> None:
        """`auto` stays on the CPU: CTranslate2 needs cuBLAS 12, and torch brings version 13."""
        device = "cuda" if str(device).startswith("cuda") else "cpu"
        library = require("ctranslate2", "Translating with an export")
        if settings.method not in ("beam", "greedy") or settings.replace_unknown:
            raise UserError(
                "An export searches by `beam` or `greedy` only, and replaces no unknown word. "
                "Use the model folder."
            )
        try:  # a batch on each core is faster than all cores on one batch
            self._engine = getattr(library, self._engine_class)(
                str(folder),
                device,
                inter_threads=torch.get_num_threads() if device == "cpu" else 1,
                intra_threads=1,
            )
        except (RuntimeError, ValueError) as error:
            raise _failure(f"load {folder}", error) from None
        self._settings = settings
        self._source, target = self._names(folder, text)
        self._ids = {name: i for i, name in enumerate(target) if name}
        self._banned = [[target[i]] for i in text.target.never_output if target[i]]

    def __call__(self, sources: Mapping[int, Source], n: int) -> dict[int, list[Hypothesis]]:
        settings, by_length = self._settings, dict[int, list[int]]()
        for line, (ids,) in sources.items():  # it has one limit on length for a whole call
            by_length.setdefault(len(ids), []).append(line)
        options = {
            "max_batch_size": settings.batch_tokens or _BATCH_SENTENCES,
            "batch_type": "tokens" if settings.batch_tokens else "examples",
            "asynchronous": True,
            "beam_size": hypotheses_for(settings, n),
            "num_hypotheses": n,
            "length_penalty": settings.length_penalty,
            "suppress_sequences": self._banned,
            "return_scores": True,
        }
        pending: dict[int, Any] = {}
        for length, lines in by_length.items():
            longest = settings.longest_output(length)
            batch = [sources[line][0] for line in lines]
            results = self._submit(batch, min(longest, MAX_POSITIONS), options)
            pending |= dict(zip(lines, results, strict=True))
        try:  # CUDA's libraries are loaded only now
            found = {line: pending[line].result() for line in sources}
        except RuntimeError as error:
            raise _failure("translate", error) from None
        return {
            line: [*map(self._hypothesis, self._outputs(result), result.scores)]
            for line, result in found.items()
        }

    def _names(self, folder: Path, text: TextPipeline) -> tuple[list[str], list[str]]:
        """CTranslate2's name for each source id and each target id, or an empty string."""
        return names_in(text.source.vocabulary), names_in(text.target.vocabulary)

    def _submit(self, batch: list[list[int]], longest: int, options: dict[str, Any]) -> list[Any]:
        """Start to search, and return a future result for each source."""
        return self._engine.translate_batch(
            [[self._source[i] for i in ids] for ids in batch],
            max_input_length=MAX_POSITIONS - 1,
            max_decoding_length=longest,
            **options,
        )

    def _outputs(self, result: Any) -> list[list[str]]:
        return result.hypotheses

    def guided(
        self, sources: Mapping[int, Source], guides: Mapping[int, Guide]
    ) -> dict[int, list[Hypothesis]]:
        """CTranslate2 cannot be made to write a phrase, so an export's faults are only flagged."""
        return {}

    def _hypothesis(self, tokens: list[str], score: float) -> Hypothesis:
        ids = [self._ids[token] for token in tokens]
        return Hypothesis(ids, score * (len(ids) + 1) ** self._settings.length_penalty)


def _failure(task: str, error: Exception) -> UserError:
    message = f"CTranslate2 cannot {task}: {error}."
    if "cublas" in str(error).lower():
        message += " On a GPU it needs cuBLAS 12 on LD_LIBRARY_PATH, whichever CUDA torch uses."
    if re.search("cuda|cublas", str(error), re.IGNORECASE):
        message += " To run the export on the CPU, set `training.device` or `--device` to auto."
    return UserError(message)
