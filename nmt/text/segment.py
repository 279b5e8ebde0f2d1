"""Preparing a source line for a model, in the same way for training and for translation.

Inline codes are masked, an accelerator is removed, and glossary terms and a translation memory's
match may be written into the source.
"""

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
"""The characters that delimit terms and a memory's match in a source, as in
`the ␂ file ␟ Datei ␃ is open ␞ Sie ist offen`."""
MARK = re.compile(f"[{''.join(MARKS)}]")


@dataclass(frozen=True)
class Segment:
    """A source sentence, taken apart into the text to translate and what is put back afterwards."""

    source: str
    """The original line in NFC, with single spaces."""
    codes: Codes
    accelerator: Accelerator | None
    text: str
    """The source with symbols for its codes, and without its accelerator."""

    @classmethod
    def verbatim(cls, line: str) -> "Segment":
        """A segment in which nothing is treated as a code or an accelerator."""
        source = single_spaced(line)
        return cls(source, Codes(source, is_text=lambda code: True), None, source)

    @property
    def shape(self) -> list[str | bool | None]:
        """A signature of the codes. Two sources with equal signatures have interchangeable codes.

        It has an entry for each code: for a paired tag, whether it is the closing one; for an ICU
        plural or select expression, its whole text, since that is translated; and otherwise None.
        """
        return [
            tag.closes if (tag := paired_tag_of(code)) else code if is_frame(code) else None
            for code in self.codes.codes
        ]

    def mask(self, translation: str) -> str:
        """Replace a translation's inline codes with the symbols that they have in `self.text`.

        If the source has a keyboard accelerator, as in `&File`, the translation's is removed.
        """
        masked = self.codes.mask(unicodedata.normalize("NFC", translation))
        return without_accelerator(masked)[0] if self.accelerator else masked

    def restore(self, masked: str, strict: bool = False) -> tuple[str, int]:
        """Put the accelerator and the codes back into a translation. See `Codes.restore`."""
        if self.accelerator and masked:
            masked = self.accelerator.put_into(masked)
        return self.codes.restore(masked, strict)


@dataclass(frozen=True)
class Preparation:
    """How a model's sources are prepared. These settings are saved in the model folder.

    The defaults describe a model that was trained without any of this, such as a public one.
    """

    protect: tuple[str, ...] = ()
    """The user's regular expressions for further codes."""
    text_tags: tuple[str, ...] = ()
    """Strings that look like codes but are translated in the corpus, such as `<empty>`."""
    unknown_tags: bool = True
    """Whether words in angle brackets with no closing tag, such as `<name>`, count as codes. Those
    in `text_tags` never do."""
    terms: bool = False
    """Whether the model was trained with glossary terms' translations written into its sources."""
    matches: bool = False
    """Whether the model was trained with a translation memory's matches appended to its sources."""

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> "Preparation":
        """Build a preparation from its fields as read from JSON, where tuples have become lists."""
        values: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in fields.items()}
        return cls(**values)

    def segment(self, line: str, closed: Collection[str] = ()) -> Segment:
        """Mask a line's inline codes, and remove its accelerator.

        `closed` names the elements that have a closing tag in the surrounding text, such as in the
        next sentence. Their opening tags are always codes, even if they look like words, as
        `<empty>` does.
        """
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

    def segment_or_none(self, line: str, closed: Collection[str] = ()) -> Segment | None:
        """Like `segment`, but return None instead of raising if the line has too many codes."""
        try:
            return self.segment(line, closed)
        except TooManyCodes:
            return None

    def pair(self, source: str, target: str) -> tuple[str, str]:
        """Mask a training pair for a model with placeholders."""
        if not (segment := self.segment_or_none(source)):
            return source, target
        source, target = segment.codes.of_pair(unicodedata.normalize("NFC", target))
        if segment.accelerator:
            return without_accelerator(source)[0], without_accelerator(target)[0]
        return source, target


def annotated(text: str, terms: Sequence[Term] = (), match: str | None = None) -> str:
    """Write the terms' translations into a masked source, and append a match's translation.

    These are the methods of Dinu et al. (2019) and of Bulté and Tezcan (2019). `MARKS` has an
    example.
    """
    for term in reversed(terms):
        given = f" {TERM_START} {text[term.start : term.end]} {TERM_IS} {term.translations[0]}"
        text = f"{text[: term.start]}{given} {TERM_END} {text[term.end :]}"
    if match:  # drop the symbols that the source lacks, since they stand for no code
        text += f" {MATCH_START} " + SYMBOL.sub(lambda s: s[0] if s[0] in text else "", match)
    return single_spaced(text)
