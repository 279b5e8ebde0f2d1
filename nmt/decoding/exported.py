"""Searching with CTranslate2, by the rules of `Search`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from nmt.decoding.hypotheses import Hypothesis
from nmt.decoding.search import Source, hypotheses_for
from nmt.errors import UserError
from nmt.extras import require
from nmt.models.ctranslate2 import MAX_POSITIONS, names_in
from nmt.settings.decoding import Decoding
from nmt.text.pipeline import TextPipeline

_BATCH_SENTENCES = 64


class ExportedSearch:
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
            self._engine = library.Translator(
                str(folder),
                device,
                inter_threads=torch.get_num_threads() if device == "cpu" else 1,
                intra_threads=1,
            )
        except (RuntimeError, ValueError) as error:
            raise _failure(f"load {folder}", error) from None
        self._settings = settings
        self._source = names_in(text.source.vocabulary)
        target = names_in(text.target.vocabulary)
        self._ids = {name: i for i, name in enumerate(target)}
        self._banned = [[target[i]] for i in text.target.never_output]

    def __call__(self, sources: Mapping[int, Source], n: int) -> dict[int, list[Hypothesis]]:
        settings, by_length = self._settings, dict[int, list[int]]()
        for line, (ids,) in sources.items():  # it has one limit on length for a whole call
            by_length.setdefault(len(ids), []).append(line)
        pending: dict[int, Any] = {}
        for length, lines in by_length.items():
            longest = int(settings.max_length_ratio * length + settings.max_length_margin)
            results = self._engine.translate_batch(
                [[self._source[i] for i in sources[line][0]] for line in lines],
                max_batch_size=settings.batch_tokens or _BATCH_SENTENCES,
                batch_type="tokens" if settings.batch_tokens else "examples",
                asynchronous=True,
                beam_size=hypotheses_for(settings, n),
                num_hypotheses=n,
                length_penalty=settings.length_penalty,
                suppress_sequences=self._banned,
                max_input_length=MAX_POSITIONS - 1,
                max_decoding_length=min(longest, MAX_POSITIONS),
                return_scores=True,
            )
            pending |= dict(zip(lines, results, strict=True))
        try:  # CUDA's libraries are loaded only now
            found = {line: pending[line].result() for line in sources}
        except RuntimeError as error:
            raise _failure("translate", error) from None
        return {line: [*map(self._hypothesis, r.hypotheses, r.scores)] for line, r in found.items()}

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
