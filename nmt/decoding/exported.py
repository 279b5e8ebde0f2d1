"""Searches with a CTranslate2 export, under the same settings and limits as `Search`."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nmt.decoding.hypotheses import Guide, Hypothesis, Source, hypotheses_for
from nmt.errors import UserError
from nmt.extras import require
from nmt.models.exports import MAX_POSITIONS, SHORTLIST, names_in
from nmt.settings.decoding import Decoding
from nmt.text.pipeline import TextPipeline

_BATCH_SENTENCES = 64
_SHORTLISTED_SENTENCES = 16  # smaller on a CPU, as a batch scores the union of its shortlists


class ExportedSearch:
    """The search of an export of one of nmt's own Transformers."""

    _engine_class = "Translator"

    def __init__(self, folder: Path, text: TextPipeline, settings: Decoding, device: str) -> None:
        """Load the export. It runs on a GPU only if `device` is `cuda`.

        `auto` uses the CPU, because CTranslate2 needs cuBLAS 12, and torch installs version 13.
        """
        device = "cuda" if str(device).startswith("cuda") else "cpu"
        library = require("ctranslate2", "Translating with an export")
        if settings.method not in ("beam", "greedy"):
            raise UserError(
                f"An export supports the method `beam` or `greedy` only. For `{settings.method}`, "
                "use the original model folder."
            )
        if settings.replace_unknown:
            raise UserError(
                "An export does not support `replace_unknown`. Turn it off, or use the original "
                "model folder."
            )
        try:  # a batch on each core is faster than all cores on one batch
            self._engine = getattr(library, self._engine_class)(
                str(folder),
                device,
                inter_threads=_cores() if device == "cpu" else 1,
                intra_threads=1,
            )
        except (RuntimeError, ValueError) as error:
            raise _failure(f"load {folder}", error) from None
        self._settings, self._has_shortlist = settings, (folder / SHORTLIST).is_file()
        is_small = self._has_shortlist and device == "cpu"
        self._batch_sentences = _SHORTLISTED_SENTENCES if is_small else _BATCH_SENTENCES
        self._source, target = self._names(folder, text)
        self._ids = {name: i for i, name in enumerate(target) if name}
        self._banned = [[target[i]] for i in text.target.never_output if target[i]]

    def __call__(self, sources: Mapping[int, Source], n: int) -> dict[int, list[Hypothesis]]:
        return self._search(sources, n, self._has_shortlist)

    def _search(
        self,
        sources: Mapping[int, Source],
        n: int,
        uses_shortlist: bool,
        avoids_repeats: bool = False,
    ) -> dict[int, list[Hypothesis]]:
        settings, by_length = self._settings, dict[int, list[int]]()
        for line, (ids,) in sources.items():  # a call has one length limit for all its lines
            by_length.setdefault(len(ids), []).append(line)
        options = {
            "max_batch_size": settings.batch_tokens or self._batch_sentences,
            "batch_type": "tokens" if settings.batch_tokens else "examples",
            "asynchronous": True,
            "beam_size": hypotheses_for(settings, n),
            "num_hypotheses": n,
            "length_penalty": settings.length_penalty,
            "suppress_sequences": self._banned,
            "return_scores": True,
            "no_repeat_ngram_size": 3 if avoids_repeats else 0,
        }
        if uses_shortlist:  # a decoder-only model's search has no such option
            options["use_vmap"] = True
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
        """Search again, with those constraints of `guides` that CTranslate2 supports.

        CTranslate2 can block repeated trigrams, but cannot force a phrase. A line that needs a
        phrase is searched without the vocabulary shortlist, which may have excluded the phrase. A
        line that neither of these can help is left out of the result.
        """
        groups: dict[tuple[bool, bool], dict[int, Source]] = {}
        for line, guide in guides.items():
            drops_shortlist = self._has_shortlist and bool(guide.phrases)
            if drops_shortlist or guide.avoids_repeats:
                groups.setdefault((drops_shortlist, guide.avoids_repeats), {})[line] = sources[line]
        found, width = dict[int, list[Hypothesis]](), hypotheses_for(self._settings, 1)
        for (drops_shortlist, avoids_repeats), group in groups.items():
            uses_shortlist = self._has_shortlist and not drops_shortlist
            found |= self._search(group, width, uses_shortlist, avoids_repeats)
        return found

    def _hypothesis(self, tokens: list[str], score: float) -> Hypothesis:
        ids = [self._ids[token] for token in tokens]
        return Hypothesis(ids, score * (len(ids) + 1) ** self._settings.length_penalty)


def _cores() -> int:
    """The number of cores to use: torch's thread count, or its default if torch is not imported."""
    if torch := sys.modules.get("torch"):
        return torch.get_num_threads()
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(given):
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _failure(task: str, error: Exception) -> UserError:
    message = f"CTranslate2 cannot {task}: {error}."
    if "cublas" in str(error).lower():
        message += " On a GPU it needs cuBLAS 12 on LD_LIBRARY_PATH, whichever CUDA torch uses."
    if re.search("cuda|cublas", str(error), re.IGNORECASE):
        message += " To run the export on the CPU, set `training.device` or `--device` to auto."
    return UserError(message)
