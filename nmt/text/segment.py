"""One preparation of text for training and for translation, whichever model reads it."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from nmt.text.accelerators import Accelerator, without_accelerator
from nmt.text.code_syntax import closed_in, may_be_text, paired_tag_of
from nmt.text.glossary import Term
from nmt.text.icu import is_frame
from nmt.text.placeholders import SYMBOL, Codes, TooManyCodes
from nmt.text.spacing import single_spaced

MARKS = TERM_START, TERM_IS, TERM_END, MATCH_START = "␂", "␟", "␃", "␞"
"""These set terms and a match apart in a source: `the ␂ file ␟ Datei ␃ is open ␞ Sie ist offen`."""
MARK = re.compile(f"[{''.join(MARKS)}]")


@dataclass(frozen=True)
class Segment:
    """A source sentence, taken apart into the text to translate and what is put back afterwards."""

    source: str
    """In NFC, with single spaces."""
    codes: Codes
    accelerator: Accelerator | None
    text: str
    """The source with symbols for its codes, and without its accelerator."""

    @classmethod
    def verbatim(cls, line: str) -> "Segment":
        """A line in which everything is text."""
        source = single_spaced(line)
        return cls(source, Codes(source, is_text=lambda code: True), None, source)

    @property
    def shape(self) -> list[str | bool | None]:
        """What two sources must share for one's translation to fit the other's codes.

        A paired tag must open or close alike, and an ICU frame must be the same, since it has text.
        """
        return [
            tag.closes if (tag := paired_tag_of(code)) else code if is_frame(code) else None
            for code in self.codes.codes
        ]

    def mask(self, translation: str) -> str:
        """A translation of the source, prepared as `text` is."""
        masked = self.codes.mask(unicodedata.normalize("NFC", translation))
        return without_accelerator(masked)[0] if self.accelerator else masked

    def restore(self, masked: str, strict: bool = False) -> tuple[str, int]:
        """The finished translation, and the number of codes that had to be repaired."""
        if self.accelerator and masked:
            masked = self.accelerator.put_into(masked)
        return self.codes.restore(masked, strict)


@dataclass(frozen=True)
class Preparation:
    """What a model's folder records about the text that it reads.

    The defaults describe a model that was trained without any of this, or elsewhere.
    """

    protect: tuple[str, ...] = ()
    """The user's patterns for further codes."""
    text_tags: tuple[str, ...] = ()
    """What looks like a code but is translated in the corpus, such as `<empty>`."""
    unknown_tags: bool = True
    """Whether other words in angle brackets are codes, even if nothing closes them."""
    terms: bool = False
    """Whether the model has learnt to use a term's translation that stands in the source."""
    matches: bool = False
    """Whether the model has learnt to use a memory's match that follows the source."""

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> "Preparation":
        """From its fields as JSON has them."""
        values: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in fields.items()}
        return cls(**values)

    def segment(self, line: str, closed: Collection[str] = ()) -> Segment:
        """`closed` names the elements that are closed in the text around the line."""
        source = single_spaced(unicodedata.normalize("NFC", line))
        own = closed_in(source) if "</" in source else ()

        def is_text(code: str) -> bool:
            if code[0] != "<":
                return code in self.text_tags
            is_lone = may_be_text(code, own) and may_be_text(code, closed)
            return is_lone and (code in self.text_tags or not self.unknown_tags)

        codes = Codes(source, self.protect, is_text)
        text, accelerator = without_accelerator(codes.masked)
        return Segment(source, codes, accelerator, text)

    def tolerantly(self, line: str, closed: Collection[str] = ()) -> Segment | None:
        """The segment, or None for a line with too many codes, which must not stop a corpus."""
        try:
            return self.segment(line, closed)
        except TooManyCodes:
            return None

    def pair(self, source: str, target: str) -> tuple[str, str]:
        """A training pair, as a model with placeholders is to see it."""
        if not (segment := self.tolerantly(source)):
            return source, target
        source, target = segment.codes.of_pair(unicodedata.normalize("NFC", target))
        if segment.accelerator:
            return without_accelerator(source)[0], without_accelerator(target)[0]
        return source, target


def annotated(text: str, terms: Sequence[Term] = (), match: str | None = None) -> str:
    """A masked source with its terms' translations inside it, and a match's translation after it.

    These are the methods of Dinu et al. (2019) and of Bulté and Tezcan (2019).
    """
    for term in reversed(terms):
        given = f" {TERM_START} {text[term.start : term.end]} {TERM_IS} {term.translations[0]}"
        text = f"{text[: term.start]}{given} {TERM_END} {text[term.end :]}"
    if match:  # a symbol that the source lacks would stand for nothing
        text += f" {MATCH_START} " + SYMBOL.sub(lambda s: s[0] if s[0] in text else "", match)
    return single_spaced(text)
