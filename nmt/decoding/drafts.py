"""Preparing one line for a model, and turning the model's output into a checked translation.

Everything here works on text, so it is the same for every kind of model.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from nmt.decoding.hypotheses import Guide
from nmt.decoding.sentences import truncated
from nmt.decoding.translation import Flag
from nmt.languages import base_language, language_of
from nmt.settings.decoding import Decoding
from nmt.text.accelerators import without_accelerator
from nmt.text.casing import Truecaser, is_in_capitals, upper
from nmt.text.code_syntax import tag_of
from nmt.text.glossary import TRADEMARK_SIGNS, Glossary, Term
from nmt.text.memory import Match, Memory
from nmt.text.numbers import WITH_DIGITS, Number, changed_numbers, lacks_minus, with_numbers_of
from nmt.text.pipeline import TextPipeline
from nmt.text.placeholders import SYMBOL
from nmt.text.repetition import repeats
from nmt.text.segment import MARK, Preparation, Segment, annotated
from nmt.text.spacing import single_spaced
from nmt.text.subwords import WORD_START
from nmt.text.unfamiliar import UnfamiliarCharacters, with_no_break_spaces_of
from nmt.text.vocabulary import UNK

if TYPE_CHECKING:
    from nmt.corpus.aids import Pairs

_INVALID = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\ufffd-\uffff]")
_PLAIN_WORD = re.compile(r"(?<![\w.-])[^\W\d_]+(?![.-]?\w)")  # not in `a_b`, `a.b` or `--a`
_MOSES_ESCAPES = ("&amp;", "&apos;", "&quot;", "&lt;", "&gt;", "&#91;", "&#93;", "&#124;")
_SHORT_SHARE = 0.35  # an output with under this share of its source's subwords is too short
_SHORT_FROM = 10  # the subwords that a source must have for that test to apply
_MAX_PHRASES = 12  # the most terms and numbers that one constrained search forces
# From a less similar memory match, a model copies more wrong words than right ones.
_MIN_SIMILARITY_TO_SHOW = 0.7


class TranslationContext:
    """What all of a translator's lines share: text pipeline, settings, glossary and memory.

    `pipelines` has one pipeline for each member of an ensemble. The attribute `corrects` is the
    setting `decoding.corrections`: whether mistakes in codes, numbers and case are corrected. With
    `auto`, it is true for translation between two languages, unless the text is already segmented.
    """

    def __init__(
        self,
        pipelines: Sequence[TextPipeline],
        settings: Decoding,
        glossary: "Pairs | None",
        memory: "Pairs | None",
    ) -> None:
        self.text, self.settings = pipelines[0], settings
        self.preparation = _preparation_of(pipelines)
        languages = self.text.source.language, self.text.target.language
        self.corrects = settings.corrections
        if self.corrects is None:
            is_translation = all(map(language_of, languages))
            is_translation &= len({*map(base_language, languages)}) == 2
            self.corrects = is_translation and self.text.source.tokenization != "segmented"
        self._unfamiliar = UnfamiliarCharacters(
            lambda c: all(text.source.knows(c) for text in pipelines)
        )
        if self.corrects:
            protect = (*self.preparation.protect, *self._unfamiliar.patterns)
            self.preparation = replace(self.preparation, protect=protect)
        terms = _pairs_in(glossary, "glossary", languages)
        # Remove from the terms' translations any trademark sign that is masked as a code. The sign
        # is restored with the other codes, so a constrained search must not force it as well.
        as_codes = {ord(s): None for s in TRADEMARK_SIGNS if self.preparation.segment(s).text != s}
        self.glossary = Glossary(((a, b.translate(as_codes)) for a, b in terms), languages[0])
        pairs = _pairs_in(memory, "memory", languages)
        self.memory = Memory(((self._visible(a), b) for a, b in pairs), self.preparation)
        self._truecaser = Truecaser(self.text.source.encode, languages[0])

    def draft(self, line: str, closed: Collection[str] = ()) -> "Draft":
        """Mask a line and look it up in the memory. `closed` is as in `Preparation.segment`."""
        line, segment = self._visible(line), None
        if self.text.source.placeholders:
            segment = self.preparation.segment(line, closed)
        elif self.corrects or self.memory:
            segment = self.preparation.segment_or_none(line, closed)
        segment = segment or Segment.verbatim(line)
        match = self.memory.lookup(segment) if self.memory and segment.source else None
        return Draft(self, segment, match, shows_codes=not self.text.source.placeholders)

    def normalized(self, text: str) -> str:
        """If `corrects`, truecase the text and simplify punctuation that the model lacks."""
        if not self.corrects:
            return text
        return self._truecaser(self._unfamiliar.simplified(truncated(text, self.settings)))

    def in_known_form(self, text: str) -> str:
        """The text as it is, or in NFD if the vocabulary uses NFD and that takes fewer subwords."""
        if not self.corrects or text.isascii() or not self._knows_decomposed:
            return text
        forms = text, unicodedata.normalize("NFD", text)
        return min(forms, key=self._truecaser.cost)

    def _visible(self, text: str) -> str:
        return self._unfamiliar.without_invisible(text) if self.corrects else text

    @cached_property
    def _knows_decomposed(self) -> bool:
        tokens = "\n".join(self.text.source.vocabulary.tokens)
        return not unicodedata.is_normalized("NFC", tokens)


@dataclass(frozen=True)
class CheckedOutput:
    """One hypothesis as finished text, with the result of checking it."""

    text: str
    repairs: int
    """The number of inline codes that were repaired."""
    flags: tuple[Flag, ...]
    faults: int
    """A weighted count of the faults, by which hypotheses are ranked: the lower, the better. A
    fault that was repaired weighs less than one that remains."""
    missing: tuple[str, ...]
    """The term translations and numbers that the text should have, and lacks."""
    tokens: int
    """The length of the hypothesis in subwords."""


@dataclass(frozen=True)
class Draft:
    """One source line, masked for the model. It builds the model's input and checks the outputs."""

    context: TranslationContext
    segment: Segment
    match: Match | None
    shows_codes: bool
    """Whether the inline codes are left in the model's input as ordinary text. True for the first
    search with a model that has no placeholder tokens. If that search gets a code wrong, the line
    is translated again without its codes, which are then inserted by their position."""
    shows_match: bool = True
    """Whether the memory's match may be appended to the model's input."""

    @cached_property
    def direct_translation(self) -> str | None:
        """The translation of a line that needs no model, or else None.

        Such a line is blank, has an exact match in the memory, or has codes and no words.
        """
        segment = self.segment
        if self.match and self.match.is_exact:
            return self.context.memory.exact_translation(self.match, segment)
        has_only_codes = segment.codes.codes and not any(map(str.isalpha, segment.text))
        return segment.source if has_only_codes or not segment.source else None

    @cached_property
    def plain_input(self) -> str:
        """The model's input before glossary terms or a memory match are added.

        Inline codes are left as text with `shows_codes`. Otherwise they are placeholder symbols, or
        are removed if the model has no placeholders.
        """
        segment, text = self.segment, self.context.normalized(self.segment.text)
        if self.shows_codes:
            return segment.source if text == segment.text else segment.restore(text)[0]
        return text if self.context.text.source.placeholders else self._without_symbols(text)

    @cached_property
    def terms(self) -> list[Term]:
        """The glossary's terms in the source, outside its codes.

        Their offsets are those in `plain_input`, or with `shows_codes` those in `segment.text`.
        """
        text = self.segment.text if self.shows_codes else self.plain_input
        glossary, text = self.context.glossary, truncated(text, self.context.settings)
        return glossary.terms_in(self._with_trademark_signs(text)) if glossary else []

    @cached_property
    def annotated_input(self) -> str:
        """`plain_input` with the terms and the match, if the model has learnt to use them."""
        learnt, context = self.context.preparation, self.context
        terms = self.terms if learnt.terms else []
        if terms and self.shows_codes:
            terms = context.glossary.terms_in(self.plain_input)
        match = None
        if (
            self.match
            and self.match.similarity >= _MIN_SIMILARITY_TO_SHOW
            and self.shows_match
            and learnt.matches
        ):
            match = (
                self.match.target if self.shows_codes else context.memory.masked_target(self.match)
            )
        return annotated(self.plain_input, terms, match) if terms or match else self.plain_input

    def check(self, output: str, ids: Sequence[int], source_length: int) -> CheckedOutput:
        """Repair a hypothesis where possible, restore its codes, and list its faults.

        `output` is the decoded text of `ids`. `source_length` is the source's length in subwords.
        """
        segment, context, faults = self.segment, self.context, dict[Flag, int]()
        text = self._without_marks(output)
        if context.corrects and (valid := self._without_invalid(text)) != text:
            text, faults[Flag.INVALID_BYTES] = valid, 1
        if context.corrects and context.text.target.drops_text(ids):
            faults.setdefault(Flag.INVALID_BYTES, 0)  # no penalty: all tend to have it
        text, lost = self._masked(text) if self.shows_codes else (text, 0)
        if context.corrects and (right := with_numbers_of(segment.text, text)) != text:
            text, faults[Flag.REPAIRED_NUMBER] = right, 1
        missing: list[str] = []
        if numbers := changed_numbers(segment.text, text):
            # A missing number up to 12 was probably written as a word, so it is tolerated. The
            # exceptions are a model with placeholders, whose text is technical, and a translation
            # that also has a surplus number.
            is_strict = context.text.source.placeholders or numbers.surplus
            lacking = [n for n in numbers.missing if is_strict or not n.is_often_spelt]
            missing += map(self._as_written, lacking) if context.corrects else ()
            faults[Flag.CHANGED_NUMBER] = 2 * max(len(lacking), bool(numbers.surplus))
        elif lacks_minus(segment.text, text):
            faults[Flag.CHANGED_NUMBER] = 2
        words = self._with_trademark_signs(text) if self.terms else text
        if missed := [term.translations[0] for term in self.terms if not term.is_used_in(words)]:
            missing += dict.fromkeys(missed)
            faults[Flag.MISSED_TERM] = 3 * len(set(missed))
        if _may_repeat(ids) and repeats(text) and not repeats(segment.text):
            faults[Flag.REPETITION] = 2
        if source_length >= _SHORT_FROM and len(ids) < _SHORT_SHARE * source_length:
            faults[Flag.TOO_SHORT] = 2
        if context.corrects and _is_copy(segment.text, text):
            faults[Flag.UNTRANSLATED] = 0  # no fault, since a copy may be right
        if context.corrects and is_in_capitals(segment.text):
            text = upper(text, context.text.target.language)
        if context.corrects:
            text = with_no_break_spaces_of(segment.text, text)
        has_codes = context.corrects and (context.text.source.placeholders or segment.codes.codes)
        text, repairs = segment.restore(text, strict=bool(has_codes))
        if repairs := repairs + lost:
            faults[Flag.REPAIRED_CODE] = 1
        counted = (n for flag, n in faults.items() if context.corrects or flag is Flag.MISSED_TERM)
        flags = tuple(flag for flag in Flag if flag in faults)
        return CheckedOutput(text, repairs, flags, sum(counted), tuple(missing), len(ids))

    def guide(self, best: CheckedOutput) -> Guide | None:
        """The constraints for a second search that may improve on `best`, or None if none can.

        The required phrases include the terms that `best` already has, so that the search keeps
        them.
        """
        avoids_repeats = bool(self.context.corrects) and Flag.REPETITION in best.flags
        if not (best.missing or avoids_repeats):
            return None
        used = (text for term in self.terms for text in term.translations if text in best.text)
        target = self.context.text.target
        phrases = (target.encode(text) for text in [*best.missing, *dict.fromkeys(used)])
        spelt = [tuple(ids) for ids in phrases if ids and UNK not in ids][:_MAX_PHRASES]
        length = best.tokens + sum(map(len, spelt[: len(best.missing)]))
        return Guide(tuple(spelt), avoids_repeats, length) if spelt or avoids_repeats else None

    def with_numbers_as_codes(self, best: CheckedOutput) -> "Draft | None":
        """A draft whose numbers are masked as codes, so that they are sure to come back.

        None unless `best` has a wrong number and the model has placeholders.
        """
        context = self.context
        if not (
            Flag.CHANGED_NUMBER in best.flags
            and context.corrects
            and context.text.source.placeholders
        ):
            return None
        preparation = replace(
            context.preparation, protect=(*context.preparation.protect, WITH_DIGITS)
        )
        tags = {tag.name for code in self.segment.codes.codes if (tag := tag_of(code))}
        segment = preparation.segment_or_none(self.segment.source, closed=tags)  # tags remain codes
        if not segment or segment.text == self.segment.text:
            return None
        # The symbols are renumbered, so those in the memory's match would no longer fit.
        return replace(self, segment=segment, shows_match=False)

    def _masked(self, output: str) -> tuple[str, int]:
        """Mask the codes in an output that has them as text.

        Return the masked text, and 1 if the output lacks the source's accelerator, or else 0.
        """
        segment = self.segment
        masked = segment.codes.mask(output) if segment.codes.codes else output
        return masked, int(bool(segment.accelerator) and not without_accelerator(masked)[1])

    def _as_written(self, number: Number) -> str:
        """A number of the source, with the rest of its word if that is a name such as `IPv6`."""
        text = self.segment.text
        name = re.search("[A-Za-z]+$", text[max(0, number.start - 20) : number.start])
        return (name[0] if name else "") + text[number.start : number.end]

    def _with_trademark_signs(self, masked: str) -> str:
        """Put back the codes that are trademark signs, so that a term can match across them."""
        unmask = self.segment.codes.unmask
        return SYMBOL.sub(lambda s: c if (c := unmask(s[0])) in TRADEMARK_SIGNS else s[0], masked)

    def _without_symbols(self, text: str) -> str:
        """Remove the symbols. Each leaves a space, except a tag's, since a tag may be in a word."""
        codes = self.segment.codes
        is_tag = re.compile("<(?!br)").match
        return single_spaced(SYMBOL.sub(lambda s: "" if is_tag(codes.unmask(s[0])) else " ", text))

    def _without_marks(self, output: str) -> str:
        """Remove the delimiters of terms and matches, if the model has copied them."""
        learnt = self.context.preparation
        has_marks = (learnt.terms or learnt.matches) and not MARK.search(self.segment.text)
        return single_spaced(MARK.sub(" ", output)) if has_marks else output

    def _without_invalid(self, output: str) -> str:
        """Remove control characters and the signs of invalid bytes, unless the source has them."""
        return _INVALID.sub(lambda found: found[0] * (found[0] in self.segment.text), output)


def _pairs_in(
    given: "Pairs | None", name: str, languages: tuple[str, str]
) -> Iterable[tuple[str, str]]:
    """The pairs of a glossary or a memory. The file readers are imported only if one is given."""
    if given is None:
        return ()
    from nmt.corpus.aids import pairs_in

    return pairs_in(given, name, languages)


def _preparation_of(pipelines: Sequence[TextPipeline]) -> Preparation:
    """The preparation for an ensemble: that of its first member.

    Terms and matches are written into the source only if every member has learnt to use them.
    """
    first, source = pipelines[0].preparation, pipelines[0].source
    terms = all(text.preparation.terms for text in pipelines)
    shared = replace(first, terms=terms, matches=all(t.preparation.matches for t in pipelines))
    if source.placeholders:
        return shared
    # A model without placeholders may have learnt `<2de>` as an instruction, or `&quot;` as a word.
    words = (e for e in _MOSES_ESCAPES if source.vocabulary.ids([WORD_START + e]) != [UNK])
    return replace(shared, unknown_tags=False, text_tags=tuple(words))


def _is_copy(source: str, output: str) -> bool:
    """Whether the output copies the source's words, and so seems untranslated.

    A single word or a capitalised name does not count, since it is often right to copy those.
    """
    words = _PLAIN_WORD.findall(source)
    is_phrase = len(words) > 1 and any(word.islower() and len(word) > 2 for word in words)
    return is_phrase and _PLAIN_WORD.findall(output) == words


def _may_repeat(ids: Sequence[int]) -> bool:
    """Whether a token is doubled or a bigram recurs: a cheap test before the slower `repeats`."""
    pairs = [*pairwise(ids)]
    return len(set(pairs)) < len(pairs) or any(a == b for a, b in pairs)
