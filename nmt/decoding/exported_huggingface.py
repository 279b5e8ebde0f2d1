"""Searching with the CTranslate2 export of a Hugging Face model."""

import json
from pathlib import Path
from typing import Any

from nmt.decoding.exported import ExportedSearch
from nmt.settings.decoding import Decoding
from nmt.text.huggingface import OFFSET
from nmt.text.huggingface.pipeline import HuggingFacePipeline
from nmt.text.pipeline import TextPipeline


def search_of_export(
    folder: Path, text: TextPipeline, settings: Decoding, device: str
) -> ExportedSearch:
    """Create the search that suits the kind of model that was exported."""
    if not isinstance(text, HuggingFacePipeline):
        return ExportedSearch(folder, text, settings, device)
    has_decoder_start = any(frame.start for frame in text.frames.values())
    return (_EncoderDecoder if has_decoder_start else _DecoderOnly)(folder, text, settings, device)


class _EncoderDecoder(ExportedSearch):
    def __init__(
        self, folder: Path, text: HuggingFacePipeline, settings: Decoding, device: str
    ) -> None:
        super().__init__(folder, text, settings, device)
        self._text, self._config = text, json.loads((folder / "config.json").read_bytes())
        self._start = text.frame_of([*text.tags]).start
        self._end = text.target.tokenizer.inner.eos_token_id
        # `never_output` bans the model's end tokens, because nmt's searches end with nmt's own
        # EOS. CTranslate2 ends with the model's, so allow them again.
        ends = set(self._token_strings(self._ends))
        self._banned = [name for name in self._banned if name[0] not in ends]

    @property
    def _ends(self) -> list[int]:
        return [self._end]

    def _names(self, folder: Path, text: TextPipeline) -> tuple[list[str], list[str]]:
        own = json.loads(max(folder.glob("*vocabulary.json")).read_bytes())
        names = [*[""] * OFFSET, *own]
        names += [""] * (len(text.target.vocabulary) - len(names))
        return names, names

    def _submit(self, batch: list[list[int]], longest: int, options: dict[str, Any]) -> list[Any]:
        prefix = self._token_strings(
            self._start[1:] if self._config["decoder_start_token"] else self._start
        )
        return self._engine.translate_batch(
            [self._token_strings(self._text.framed(ids)) for ids in batch],
            target_prefix=[prefix] * len(batch) if prefix else None,
            max_input_length=0,
            max_decoding_length=longest + len(self._start) - 1,
            min_decoding_length=len(self._start),
            **options,
        )

    def _outputs(self, result: Any) -> list[list[str]]:
        language_code = self._token_strings(self._start)
        return [[t for t in tokens if t not in language_code] for tokens in result.hypotheses]

    def _token_strings(self, ids: list[int]) -> list[str]:
        """Convert the model's own ids to token strings, which CTranslate2 takes as input."""
        return [self._source[i + OFFSET] for i in ids]


class _DecoderOnly(_EncoderDecoder):
    _engine_class = "Generator"

    @property
    def _ends(self) -> list[int]:
        tokenizer = self._text.target.tokenizer
        return sorted({self._end, *tokenizer.turn_ends, *tokenizer.line_ends})

    def _submit(self, batch: list[list[int]], longest: int, options: dict[str, Any]) -> list[Any]:
        prompts = [self._token_strings(self._text.framed(ids)) for ids in batch]
        results: dict[int, Any] = {}
        for length in {*map(len, prompts)}:  # the prompts of one call must be equally long
            rows = [row for row, prompt in enumerate(prompts) if len(prompt) == length]
            submitted = self._engine.generate_batch(
                [prompts[row] for row in rows],
                include_prompt_in_result=False,
                end_token=self._token_strings(self._ends),
                return_end_token=True,  # an end token may have text before its line break
                max_length=longest,
                min_length=1,
                **options,
            )
            results |= dict(zip(rows, submitted, strict=True))
        return [results[row] for row in range(len(batch))]

    def _outputs(self, result: Any) -> list[list[str]]:
        (end,) = self._token_strings([self._end])
        return [[token for token in tokens if token != end] for tokens in result.sequences]
