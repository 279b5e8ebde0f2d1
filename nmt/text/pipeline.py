"""Everything between a pair of lines and a model's token ids."""

from dataclasses import dataclass, replace
from pathlib import Path

from nmt.errors import UserError
from nmt.storage import read_json, write_json
from nmt.text.codec import Codec
from nmt.text.placeholders import mask_pair
from nmt.text.subwords import Segmenter, Words
from nmt.text.vocabulary import TO_SOURCE, TO_TARGET, Vocabulary

FORMAT = 2
DESCRIPTION = "text.json"
_SUBWORDS, _TARGET_SUBWORDS = "subwords.model", "subwords.target.model"


@dataclass(frozen=True)
class TextPipeline:
    source: Codec
    target: Codec
    tag: int | None = None
    """Starts each source, in a model of several directions, to name the language to produce."""

    @classmethod
    def joint(cls, source: Codec, target_language: str) -> "TextPipeline":
        return cls(source, replace(source, language=target_language))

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
        """From raw text, with its inline codes."""
        if self.source.placeholders:
            source, target = mask_pair(source, target)
        return self.encode_source(source), self.target.encode(target)

    def oriented(self, reverse: bool, right_to_left: bool = False) -> "TextPipeline":
        """With the sides exchanged or not, and the target written in that direction."""
        source, target = (self.target, self.source) if reverse else (self.source, self.target)
        return TextPipeline(
            replace(source, right_to_left=False),
            replace(target, right_to_left=right_to_left),
            self.tag,
        )

    def flipped(self) -> "TextPipeline":
        """The other direction of a model that has both."""
        other = TO_SOURCE if self.tag == TO_TARGET else TO_TARGET
        return replace(self.oriented(True, self.target.right_to_left), tag=other)

    def save(self, folder: Path) -> None:
        source, target = self.source, self.target
        files = {_SUBWORDS: source.segmenter}
        if target.segmenter is not source.segmenter:
            files[_TARGET_SUBWORDS] = target.segmenter
        for name, segmenter in files.items():
            if isinstance(segmenter, Segmenter):
                (folder / name).write_bytes(segmenter.model)
        description = {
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
        write_json(folder / DESCRIPTION, description, FORMAT)

    @classmethod
    def load(cls, folder: Path) -> "TextPipeline":
        text = read_json(folder / DESCRIPTION, FORMAT)
        # One of each serves both sides, or each side has its own.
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
        return cls(source, replace(target, right_to_left=text["right_to_left"]), text["tag"])


def _load_segmenter(path: Path) -> Segmenter:
    try:
        return Segmenter(path.read_bytes())
    except (RuntimeError, FileNotFoundError):
        raise UserError(f"{path} is damaged or missing. Copy it again.") from None
