"""How each family of models is told what to translate: by language codes, a prefix or a prompt."""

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
    """What a model reads around a source sentence, in one direction. The ids are its own."""

    before: list[int]
    after: list[int]
    start: list[int] = field(default_factory=list)
    """The decoder's first inputs, in an encoder-decoder model."""
    prompt: list[str] | None = None
    """`before` and `after` as text, where a subword may span the edge of the sentence."""
    answer: str = ""
    """What separates a language model's translation from its prompt."""


@dataclass
class Framer:
    """Makes the frames of one model."""

    name: str
    """The model, as the user knows it."""
    folder: Path
    config: dict[str, Any]
    tokenizer: Tokenizer
    prompt: str | None
    may_add: bool
    """Whether a language that the model lacks is added for fine-tuning, or else refused."""
    answers_directly: bool
    """Whether a language model is trained to give the translation alone."""
    warn: Callable[[str], None]
    new_tokens: dict[int, list[int]] = field(default_factory=dict)
    """For the id of each added language, those of the languages whose mean it starts from."""

    def frame(self, direction: Direction) -> Frame:
        family = family_of(self.config, self.name)
        if self.prompt and family not in ("t5", "decoder_only"):
            raise UserError(f"`prompt` has no effect on {self.name}, which takes language codes.")
        makers: dict[Family, Callable[[Direction], Frame]] = {
            "m2m_100": self._with_both_codes,
            "mbart": self._with_both_codes,
            "marian": self._of_marian,
            "t5": self._of_t5,
            "decoder_only": self._of_language_model,
        }
        return makers[family](direction)

    def _with_both_codes(self, direction: Direction) -> Frame:
        """NLLB, M2M100 and mBART."""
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
        """A model for one target, such as mBART-50's many-to-one, still has all the codes."""
        stated = {self.config.get(f"{name}_token_id") for name in ("forced_bos", "decoder_start")}
        for token in notation.codes(ids := self.tokenizer.ids):
            if ids[token] in stated - {target}:
                self.warn(
                    f"{self.name} is set to write {token} in its config.json, so it may have been "
                    "trained for that target alone. Check `languages` against its model card."
                )

    def _of_marian(self, direction: Direction) -> Frame:
        if problem := marian_mismatch(self.folder, direction):
            self._lacks(f"{self.name} {problem}")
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
        self._lacks(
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
        ids = self.tokenizer.ids
        known = notation.codes(ids)
        if token := token_for(language, known):
            return ids[token]
        if (token := notation.new_token(language)) not in ids or token in known:
            self._lacks(
                f"{self.name} does not have the language {language} ({name_of(language)}). The "
                f"nearest are: {nearest(language, known.values())}"
            )
        if token not in ids:
            self.new_tokens[self.tokenizer.add(token)] = [ids[other] for other in known]
        return ids[token]

    def _lacks(self, problem: str, other_remedy: str = "") -> None:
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
