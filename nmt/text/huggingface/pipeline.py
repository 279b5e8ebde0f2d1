"""The text pipeline of a Hugging Face model.

It holds the model's tokeniser, and a `Frame` for each direction: the language codes or prompt that
go around a source.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.settings.languages import Languages
from nmt.settings.public import family_of, read_config
from nmt.storage import read_json, write_json
from nmt.text.huggingface import OFFSET, codes
from nmt.text.huggingface.codec import HuggingFaceCodec
from nmt.text.huggingface.frames import Frame, Framer
from nmt.text.huggingface.tokenizer import Tokenizer
from nmt.text.pipeline import DESCRIPTION, FORMAT, HUGGING_FACE, TextPipeline
from nmt.text.segment import Preparation
from nmt.text.subwords import Words
from nmt.text.vocabulary import BACKTRANSLATED, RESERVED, Vocabulary

_BACKTRANSLATED_TEXT = "[BT]"  # these models have no token that could mark a synthetic source


@dataclass(frozen=True, kw_only=True)
class HuggingFacePipeline(TextPipeline):
    """A `TextPipeline` around a Hugging Face tokeniser.

    Each encoded source starts with a tag that names its direction. Just before the model reads the
    source, `framed` replaces the tag with that direction's `Frame`.
    """

    source: HuggingFaceCodec
    target: HuggingFaceCodec
    frames: dict[Direction, Frame]
    size: int
    """The size of the model's own vocabulary. The direction tags have the ids after it."""
    prompt: str | None
    new_tokens: dict[int, list[int]]
    """The added language tokens, which have no trained embeddings yet. See `Framer.new_tokens`."""
    is_tuned: bool
    """Whether the model has been, or is being, fine-tuned with these frames."""

    @classmethod
    def of_model(
        cls,
        folder: Path,
        name: str,
        languages: Languages,
        warn: Callable[[str], None],
        *,
        prompt: str | None = None,
        placeholders: bool = False,
        protect: list[str] | None = None,
        may_add: bool = False,
        for_training: bool = False,
    ) -> "HuggingFacePipeline":
        """Build the pipeline of the model in `folder`. `name` is the model's name in messages.

        With `may_add`, a language that the model lacks gets a new token. `for_training` is true if
        the model is about to be fine-tuned. A model that nmt has already fine-tuned keeps the
        frames that it was trained with, unless `prompt` differs.
        """
        config, old = read_config(folder), None
        if (folder / DESCRIPTION).exists():
            old = cls.load(folder)
            placeholders |= old.source.placeholders
        tokenizer = old.source.tokenizer if old else Tokenizer(folder)
        is_same = bool(old and prompt in (None, old.prompt))
        prompt = old.prompt if old and is_same else prompt
        was_tuned = bool(old and old.is_tuned and is_same)
        is_tuned = was_tuned or for_training
        framer = Framer(name, folder, config, tokenizer, prompt, may_add, is_tuned, warn)
        kept = old.frames if old and was_tuned else {}
        quiet = replace(framer, warn=lambda _: None)  # for directions that were warned of before
        frames = {
            d: kept.get(d) or (quiet if old and d in old.frames else framer).frame(d)
            for d in languages.directions
        }
        size = max(config.get("vocab_size", 0), 1 + max(tokenizer.ids.values()))
        description = {
            "size": size,
            "prompt": prompt,
            "placeholders": placeholders,
            "preparation": asdict(old.preparation if old else Preparation())
            | ({"protect": protect} if protect else {}),
            "new_tokens": [*((old.new_tokens if old else {}) | framer.new_tokens).items()],
            "is_tuned": is_tuned,
            "controls": _language_codes(tokenizer, family_of(config, name)),
        }
        return cls._assemble(tokenizer, languages, frames, description)

    @classmethod
    def load(cls, folder: Path) -> "HuggingFacePipeline":
        text = read_json(folder / DESCRIPTION, FORMAT)
        languages, own = Languages(**text["languages"]), text[HUGGING_FACE]
        frames = {d: Frame(**own["frames"][str(d)]) for d in languages.directions}
        return cls._assemble(Tokenizer(folder), languages, frames, own)

    def save(self, folder: Path) -> None:
        tokenizer = self.source.tokenizer
        tokenizer.inner.save_pretrained(folder)
        own = {
            "size": self.size,
            "prompt": self.prompt,
            "placeholders": self.source.placeholders,
            "preparation": asdict(self.preparation),
            "new_tokens": [*self.new_tokens.items()],
            "is_tuned": self.is_tuned,
            "controls": sorted(self.source.controls & {*tokenizer.ids.values()}),
            "frames": {str(direction): asdict(frame) for direction, frame in self.frames.items()},
        }
        description = {"languages": self.languages.identity(), HUGGING_FACE: own}
        write_json(folder / DESCRIPTION, description, FORMAT)

    def for_direction(self, direction: Direction) -> "HuggingFacePipeline":
        """The pipeline for one of the model's directions.

        The opposite of such a direction is allowed too, for reading data that is stored the other
        way round. The resulting pipeline has no direction tag, so it cannot be used to translate.
        """
        plain = Direction(direction.source, direction.target)
        if plain not in self.frames:
            if (opposite := Direction(direction.target, direction.source)) not in self.frames:
                raise UserError(
                    f"This model translates from {self.languages}, and not {plain}. Choose one "
                    "of its directions, or another model."
                )
            turned = self.for_direction(opposite)
            return replace(turned, source=turned.target, target=turned.source, tag=None)
        source = replace(self.source, language=plain.source, is_target=False, lead="")
        lead = self.frames[plain].answer
        target = replace(source, language=plain.target, is_target=True, lead=lead)
        tag = OFFSET + self.size + [*self.frames].index(plain)
        return replace(self, source=source, target=target, tag=tag, backward=direction.backward)

    def frame_of(self, source: list[int]) -> Frame:
        """The tokens to put around `source`, for the direction that its first id names."""
        return [*self.frames.values()][source[0] - OFFSET - self.size]

    def framed(self, source: list[int]) -> list[int]:
        """Convert a tagged source in nmt's ids to the model's input, in the model's own ids."""
        frame, tokenizer = self.frame_of(source), self.source.tokenizer
        ids = [i - OFFSET for i in source[1:] if i >= OFFSET]
        if BACKTRANSLATED in source[:2]:
            ids = tokenizer.encode(_BACKTRANSLATED_TEXT) + ids
        if frame.prompt:
            text = tokenizer.decode(ids)
            if tokenizer.special.isdisjoint(tokenizer.encode_template(text)):
                return tokenizer.encode_template(text.join(frame.prompt))
        return [*frame.before, *ids, *frame.after]

    @classmethod
    def _assemble(
        cls,
        tokenizer: Tokenizer,
        languages: Languages,
        frames: dict[Direction, Frame],
        description: dict[str, Any],
    ) -> "HuggingFacePipeline":
        size, known = description["size"], {i: token for token, i in tokenizer.ids.items()}
        tokens = [known.get(i, f"<unused {i}>") for i in range(size)]
        table = Vocabulary([*RESERVED, *tokens, *(f"<to {d}>" for d in frames)], OFFSET)
        unused = set(range(size)) - known.keys()
        codec = HuggingFaceCodec(
            "",
            "none",
            Words(),
            table,
            description["placeholders"],
            tokenizer=tokenizer,
            is_target=False,
            controls=tokenizer.special | unused | {*description["controls"]},
        )
        return cls(
            source=codec,
            target=codec,
            serves=languages,
            frames=frames,
            size=size,
            prompt=description["prompt"],
            new_tokens=dict(description["new_tokens"]),
            is_tuned=description["is_tuned"],
            preparation=Preparation.stored(description.get("preparation", {})),
        ).for_direction(languages.directions[0])


def _language_codes(tokenizer: Tokenizer, family: str) -> list[int]:
    """The ids of the language codes that a tokeniser does not itself count as control tokens."""
    notation = {"marian": codes.MARIAN, "t5": codes.MADLAD}.get(family)
    return [tokenizer.ids[token] for token in notation.codes(tokenizer.ids)] if notation else []
