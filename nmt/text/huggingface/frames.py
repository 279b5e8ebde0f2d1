"""The tokens around a source that select the translation direction in a Hugging Face model.

We call them a frame. Depending on the model's family, they are language codes, a task prefix or a
prompt.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.settings.public import DEFAULT_PROMPT, Family, family_of
from nmt.text.huggingface import codes
from nmt.text.huggingface.codes import Notation, fits, name_of, nearest, token_for
from nmt.text.huggingface.stated import marian_mismatch, unlisted_in_card
from nmt.text.huggingface.tokenizer import Tokenizer

_TEXT = "\U0010fffc"  # stands for the source sentence while a prompt is put together


@dataclass(frozen=True)
class Frame:
    """The tokens before and after a source, for one direction. The ids are the model's own."""

    before: list[int]
    after: list[int]
    start: list[int] = field(default_factory=list)
    """The decoder's first inputs, in an encoder-decoder model."""
    prompt: list[str] | None = None
    """`before` and `after` as text, for a language model. Its prompt is tokenised together with the
    sentence, since a subword may span the boundary."""
    answer: str = ""
    """The text between a language model's prompt and its translation: a space, or nothing."""


@dataclass
class Framer:
    """Builds one model's frame for each direction, and checks that the model has the languages."""

    name: str
    """The model's name, for messages."""
    folder: Path
    config: dict[str, Any]
    tokenizer: Tokenizer
    prompt: str | None
    may_add: bool
    """Whether to add a language that the model lacks, for fine-tuning, rather than raise."""
    answers_directly: bool
    """Whether a language model is fine-tuned to give the translation alone, with no preamble."""
    warn: Callable[[str], None]
    new_tokens: dict[int, list[int]] = field(default_factory=dict)
    """For the id of each added language token, the ids of the existing language tokens. The new
    embedding starts as the mean of theirs."""

    def frame(self, direction: Direction) -> Frame:
        family = family_of(self.config, self.name)
        if self.prompt and family not in ("t5", "decoder_only"):
            raise UserError(
                f"`prompt` has no effect on {self.name}, which takes language codes. Remove it."
            )
        makers: dict[Family, Callable[[Direction], Frame]] = {
            "m2m_100": self._with_both_codes,
            "mbart": self._with_both_codes,
            "marian": self._of_marian,
            "t5": self._of_t5,
            "decoder_only": self._of_language_model,
        }
        return makers[family](direction)

    def _with_both_codes(self, direction: Direction) -> Frame:
        """The frame of NLLB, M2M100 and mBART, which take a code for each of the two languages."""
        inner, notations = self.tokenizer.inner, (codes.NLLB, codes.M2M100, codes.MBART)
        notation = max(notations, key=lambda one: len(one.codes(self.tokenizer.ids)))
        source, target = (self._code(notation, c) for c in (direction.source, direction.target))
        self._warn_of_other_target(notation, target)
        end, is_mbart25 = inner.eos_token_id, type(inner).__name__ == "MBartTokenizer"
        start = [target] if is_mbart25 else [self._decoder_start(end), target]
        if is_mbart25 or getattr(inner, "legacy_behaviour", False):
            return Frame([], [end, source], start)
        return Frame([source], [end], start)

    def _warn_of_other_target(self, notation: Notation, target: int) -> None:
        """Warn if the model's configuration fixes another target language.

        The vocabulary does not show this: a model for one target, such as mBART-50's many-to-one,
        still has the codes of all languages.
        """
        stated = {self.config.get(f"{name}_token_id") for name in ("forced_bos", "decoder_start")}
        for token in notation.codes(ids := self.tokenizer.ids):
            if ids[token] in stated - {target}:
                self.warn(
                    f"{self.name} is set to write {token} in its config.json, so it may have been "
                    "trained for that target alone. Check `languages` against its model card."
                )

    def _of_marian(self, direction: Direction) -> Frame:
        if problem := marian_mismatch(self.folder, direction):
            self._refuse_or_warn(f"{self.name} {problem}")
        has_codes = codes.MARIAN.codes(self.tokenizer.ids)
        before = [self._code(codes.MARIAN, direction.target)] if has_codes else []
        inner = self.tokenizer.inner
        return Frame(before, [inner.eos_token_id], [self._decoder_start(inner.pad_token_id)])

    def _of_t5(self, direction: Direction) -> Frame:
        inner, encode = self.tokenizer.inner, self.tokenizer.encode
        end, start = [inner.eos_token_id], [self._decoder_start(inner.pad_token_id)]
        if self.prompt:
            before, after = self._filled(self.prompt, direction).split(_TEXT)
            return Frame(encode(before.rstrip()), [*encode(after), *end], start)
        if codes.MADLAD.codes(self.tokenizer.ids):
            code = self._code(codes.MADLAD, direction.target)
            token = inner.convert_ids_to_tokens(code)
            return Frame(self.tokenizer.encode_template(token), end, start)
        return Frame(encode(self._task_prefix(direction).rstrip()), end, start)

    def _task_prefix(self, direction: Direction) -> str:
        tasks = {
            (found[1], found[2]): settings["prefix"]
            for task, settings in (self.config.get("task_specific_params") or {}).items()
            if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", task)) and "prefix" in settings
        }
        for (source, target), prefix in tasks.items():
            if fits(direction.source, source) and fits(direction.target, target):
                return prefix
        known = ", ".join(f"{source} to {target}" for source, target in tasks) or "none"
        self._refuse_or_warn(
            f"{self.name} has no task for {direction.source} to {direction.target}. Its "
            f"translation tasks are: {known}",
            ", give it a `prompt`",
        )
        return f"translate {name_of(direction.source)} to {name_of(direction.target)}: "

    def _of_language_model(self, direction: Direction) -> Frame:
        inner = self.tokenizer.inner
        if unlisted := unlisted_in_card(self.folder, (direction.source, direction.target)):
            self.warn(f"The model card of {self.name} does not list {unlisted} as a language.")
        request = self._filled(self.prompt or DEFAULT_PROMPT, direction)
        # A model that continues "German:" gives the translation at once, with no preamble.
        label = f"{name_of(direction.target)}:"
        if inner.chat_template:
            text = self._as_chat(request) + ("" if self.answers_directly else label)
        else:
            first = inner("a").input_ids[0] == inner.bos_token_id
            text = (inner.bos_token if first else "") + request
            text += "" if self.prompt and not request.endswith(_TEXT) else f"\n{label}"
        before, after = text.split(_TEXT)
        ids = self.tokenizer.encode_template
        answer = " " if text.endswith(":") else ""
        return Frame(ids(before), ids(after), prompt=[before, after], answer=answer)

    def _as_chat(self, request: str) -> str:
        return self.tokenizer.inner.apply_chat_template(
            [{"role": "user", "content": request}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )

    def _code(self, notation: Notation, language: str) -> int:
        """The id of a language's token. With `may_add`, a missing token is added."""
        ids = self.tokenizer.ids
        known = notation.codes(ids)
        if token := token_for(language, known):
            return ids[token]
        if (token := notation.new_token(language)) not in ids or token in known:
            self._refuse_or_warn(
                f"{self.name} does not have the language {language} ({name_of(language)}). The "
                f"nearest are: {nearest(language, known.values())}"
            )
        if token not in ids:
            self.new_tokens[self.tokenizer.add(token)] = [ids[other] for other in known]
        return ids[token]

    def _refuse_or_warn(self, problem: str, other_remedy: str = "") -> None:
        """Report a direction that the model lacks: an error, or a warning if fine-tuning."""
        if not self.may_add:
            raise UserError(
                f"{problem}. Correct `languages`{other_remedy}, or fine-tune it with `start`."
            )
        self.warn(f"{problem}. Fine-tuning has to teach it this direction from your data alone.")

    def _decoder_start(self, default: int) -> int:
        stated = self.config.get("decoder_start_token_id")
        return default if stated is None else stated

    @staticmethod
    def _filled(prompt: str, direction: Direction) -> str:
        values = {
            "source": name_of(direction.source),
            "target": name_of(direction.target),
            "text": _TEXT,
        }
        return re.sub(r"\{(source|target|text)\}", lambda found: values[found[1]], prompt)
