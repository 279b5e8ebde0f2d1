"""A model's text processing for both sides, and how it is saved in a model folder."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.settings.languages import Languages
from nmt.storage import read_json, write_json
from nmt.text.codec import Codec
from nmt.text.segment import Preparation
from nmt.text.subwords import Segmenter, Words
from nmt.text.vocabulary import TO_SOURCE, TO_TARGET, Vocabulary

FORMAT = 4
# A pipeline is saved in the oldest format that can hold it, so that earlier releases can read it.
BILINGUAL_FORMAT = 2
MULTILINGUAL_FORMAT = 3
DESCRIPTION = "text.json"
HUGGING_FACE = "huggingface"  # the key under which a Hugging Face model's pipeline is described
_SUBWORDS, _TARGET_SUBWORDS = "subwords.model", "subwords.target.model"


@dataclass(frozen=True)
class TextPipeline:
    """Converts source and target lines to a model's token ids, for one translation direction."""

    source: Codec
    target: Codec
    tag: int | None = None
    """In a model of several directions, the id that starts each source and names the target
    language."""
    serves: Languages | None = None
    """All the languages of a multilingual or Hugging Face model, or else None. `source` and
    `target` are set to just one of its directions."""
    backward: bool = False
    """Whether the direction runs from the data's target side to its source side. See
    `Direction`."""
    preparation: Preparation = field(default=Preparation(), kw_only=True)

    @classmethod
    def joint(cls, source: Codec, target_language: str) -> "TextPipeline":
        """A pipeline in which both sides share the vocabulary of `source`."""
        return cls(source, replace(source, language=target_language))

    @classmethod
    def multilingual(cls, codec: Codec, languages: Languages) -> "TextPipeline":
        """One vocabulary for all the languages, with a tag for each target language."""
        first, table = (
            languages.directions[0],
            codec.vocabulary.with_language_tags(languages.target),
        )
        codec = replace(codec, vocabulary=table, right_to_left=False)
        return cls(codec, codec, table.language_tags[first.target], languages).relabelled(first)

    @property
    def direction(self) -> Direction:
        return Direction(self.source.language, self.target.language, self.backward)

    @property
    def languages(self) -> Languages:
        return self.serves or Languages.of([self.direction])

    @property
    def is_joint(self) -> bool:
        return self.source.vocabulary is self.target.vocabulary

    @property
    def largest_vocabulary(self) -> int:
        return max(len(self.source.vocabulary), len(self.target.vocabulary))

    @property
    def tags(self) -> tuple[int, ...]:
        return () if self.tag is None else (self.tag,)

    def encode_source(self, line: str) -> list[int]:
        return [*self.tags, *self.source.encode(line)]

    def encode_pair(self, source: str, target: str) -> tuple[list[int], list[int]]:
        """The ids of a raw pair. Inline codes are masked first if the model has placeholders."""
        if self.source.placeholders:
            source, target = self.preparation.pair(source, target)
        return self.encode_source(source), self.target.encode(target)

    def for_direction(self, direction: Direction) -> "TextPipeline":
        """The pipeline for another direction.

        A multilingual model's pipeline can be set to any of its directions. A bilingual model's can
        be set only to the opposite direction, which swaps its two codecs.
        """
        if direction == self.direction:
            return self
        if self.serves:
            tag = self.source.vocabulary.language_tags.get(direction.target)
            return replace(self.relabelled(direction), tag=tag)
        source, target = direction.arrange((self.source, self.target), self.direction)
        tag = self.tag and (TO_SOURCE if self.tag == TO_TARGET else TO_TARGET)
        opposite = replace(self, source=source, target=target, tag=tag, backward=direction.backward)
        return opposite.written(self.target.right_to_left).prepared(terms=False, matches=False)

    def prepared(self, **changes: Any) -> "TextPipeline":
        """A copy with these fields of its `Preparation` changed."""
        return replace(self, preparation=replace(self.preparation, **changes))

    def relabelled(self, direction: Direction) -> "TextPipeline":
        """A copy whose codecs have the languages of `direction`, but keep their vocabularies."""
        source = replace(self.source, language=direction.source)
        target = replace(self.target, language=direction.target)
        return replace(self, source=source, target=target, backward=direction.backward)

    def written(self, right_to_left: bool) -> "TextPipeline":
        """A copy whose target is generated right to left, or left to right."""
        source = replace(self.source, right_to_left=False)
        return replace(
            self, source=source, target=replace(self.target, right_to_left=right_to_left)
        )

    def save(self, folder: Path) -> None:
        source, target = self.source, self.target
        files = {_SUBWORDS: source.segmenter}
        if target.segmenter is not source.segmenter:
            files[_TARGET_SUBWORDS] = target.segmenter
        for name, segmenter in files.items():
            if isinstance(segmenter, Segmenter):
                (folder / name).write_bytes(segmenter.model)
        description: dict[str, object] = {
            "source": source.language,
            "target": target.language,
            "tokenization": source.tokenization,
            "placeholders": source.placeholders,
            "right_to_left": target.right_to_left,
            "tag": self.tag,
            "segmenters": list(files) if isinstance(source.segmenter, Segmenter) else [],
            "reserved": source.vocabulary.reserved,
            "tokens": source.vocabulary.tokens,
            "target_tokens": None if self.is_joint else target.vocabulary.tokens,
        }
        description |= {"languages": self.serves.identity()} if self.serves else {}
        description |= {"backward": True} if self.backward else {}
        version = MULTILINGUAL_FORMAT if self.serves else BILINGUAL_FORMAT
        if self.preparation != Preparation():
            description["preparation"], version = asdict(self.preparation), FORMAT
        write_json(folder / DESCRIPTION, description, version)

    @classmethod
    def load(cls, folder: Path) -> "TextPipeline":
        text = read_json(folder / DESCRIPTION, FORMAT)
        if HUGGING_FACE in text:
            from nmt.text.huggingface.pipeline import HuggingFacePipeline

            return HuggingFacePipeline.load(folder)
        # With one segmenter or vocabulary, both sides share it. With two, the source's is first.
        segmenters: list[Segmenter | Words] = [
            _load_segmenter(folder / name) for name in text["segmenters"]
        ]
        segmenters = segmenters or [Words()]
        tokens = filter(None, (text["tokens"], text["target_tokens"]))
        tables = [Vocabulary(table, text["reserved"]) for table in tokens]
        source, target = (
            Codec(text[side], text["tokenization"], segmenters[i], tables[i], text["placeholders"])
            for side, i in (("source", 0), ("target", -1))
        )
        serves = Languages(**text["languages"]) if "languages" in text else None
        pipeline = cls(source, target, text["tag"], serves, text.get("backward", False))
        preparation = Preparation.stored(text.get("preparation", {}))
        return replace(pipeline.written(text["right_to_left"]), preparation=preparation)


def _load_segmenter(path: Path) -> Segmenter:
    try:
        return Segmenter(path.read_bytes())
    except (RuntimeError, FileNotFoundError):
        raise UserError(f"{path} is damaged or missing. Copy the model folder again.") from None
