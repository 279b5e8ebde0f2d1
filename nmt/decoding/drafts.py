"""One line's translation at the level of text: what a model reads, and what its output becomes.

Nothing here depends on the kind of model. Its pipeline is only asked how it would spell a text.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from nmt.corpus.aids import Pairs, pairs_in
from nmt.decoding.hypotheses import Guide
from nmt.decoding.sentences import within_reach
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
from nmt.text.unfamiliar import Unfamiliar, with_no_break_spaces_of
from nmt.text.vocabulary import UNK

_INVALID = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\ufffd-\uffff]")
_PLAIN_WORD = re.compile(r"(?<![\w.-])[^\W\d_]+(?![.-]?\w)")  # no part of `a_b`, `a.b` or `--a`
_MOSES_ESCAPES = ("&amp;", "&apos;", "&quot;", "&lt;", "&gt;", "&#91;", "&#93;", "&#124;")
_SHORT_SHARE, _SHORT_FROM = 0.35, 10  # of the source's subwords, if it has at least so many
_MAX_PHRASES = 12
_USEFUL_MATCH = 0.7  # a model that reads a less similar match copies more wrong words than right


class Brief:
    """What holds for all of a translator's lines: the model's ways, the glossary and the memory."""

    def __init__(
        self,
        pipelines: Sequence[TextPipeline],
        settings: Decoding,
        glossary: Pairs | None,
        memory: Pairs | None,
    ) -> None:
        self.text, self.settings = pipelines[0], settings
        self.preparation = _preparation_of(pipelines)
        languages = self.text.source.language, self.text.target.language
        self.corrects = settings.corrections
        if self.corrects is None:
            is_translation = all(map(language_of, languages))
            is_translation &= len({*map(base_language, languages)}) == 2
            self.corrects = is_translation and self.text.source.tokenization != "segmented"
        self._unfamiliar = Unfamiliar(lambda c: all(text.source.knows(c) for text in pipelines))
        if self.corrects:
            protect = (*self.preparation.protect, *self._unfamiliar.patterns)
            self.preparation = replace(self.preparation, protect=protect)
        terms = () if glossary is None else pairs_in(glossary, "glossary", languages)
        # A trademark sign that is a code comes back by itself, and the model could not write it.
        as_codes = {ord(s): None for s in TRADEMARK_SIGNS if self.preparation.segment(s).text != s}
        self.glossary = Glossary(((a, b.translate(as_codes)) for a, b in terms), languages[0])
        pairs = () if memory is None else pairs_in(memory, "memory", languages)
        self.memory = Memory(((self._visible(a), b) for a, b in pairs), self.preparation)
        self._truecaser = Truecaser(self.text.source.encode, languages[0])

    def draft(self, line: str, closed: Collection[str] = ()) -> "Draft":
        """`closed` names the elements that are closed in the text around the line."""
        line, segment = self._visible(line), None
        if self.text.source.placeholders:
            segment = self.preparation.segment(line, closed)
        elif self.corrects or self.memory:
            segment = self.preparation.tolerantly(line, closed)
        segment = segment or Segment.verbatim(line)
        match = self.memory.lookup(segment) if self.memory and segment.source else None
        return Draft(self, segment, match, shows_codes=not self.text.source.placeholders)

    def familiar(self, text: str) -> str:
        """The text in the case and with the punctuation that the model knows best."""
        if not self.corrects:
            return text
        return self._truecaser(self._unfamiliar.simplified(within_reach(text, self.settings)))

    def in_known_form(self, text: str) -> str:
        """Composed text, or decomposed text if the model was trained on that."""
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
class Finished:
    """A model's output, made into a translation and checked."""

    text: str
    repairs: int
    flags: tuple[Flag, ...]
    faults: int
    """How much is wrong that another hypothesis should put right. A repaired fault counts less."""
    wanted: tuple[str, ...]
    """The terms and numbers that it lacks."""
    tokens: int


@dataclass(frozen=True)
class Draft:
    """One line that is being translated."""

    brief: Brief
    segment: Segment
    match: Match | None
    shows_codes: bool
    """Whether the model reads the codes as text. If it has no placeholders and then gets them
    wrong, the line is translated again without them, and they are put in by their position."""
    shows_match: bool = True

    @cached_property
    def ready(self) -> str | None:
        """The translation, if it needs no model: an exact match, or a line of codes alone."""
        segment = self.segment
        if self.match and self.match.is_exact:
            return self.brief.memory.exact_translation(self.match, segment)
        has_only_codes = segment.codes.codes and not any(map(str.isalpha, segment.text))
        return segment.source if has_only_codes or not segment.source else None

    @cached_property
    def plain(self) -> str:
        """What the model is to translate."""
        segment, text = self.segment, self.brief.familiar(self.segment.text)
        if self.shows_codes:
            return segment.source if text == segment.text else segment.restore(text)[0]
        return text if self.brief.text.source.placeholders else self._without_symbols(text)

    @cached_property
    def terms(self) -> list[Term]:
        """The glossary's terms outside the codes, by their place in `plain` if that is masked."""
        text = self.segment.text if self.shows_codes else self.plain
        glossary, text = self.brief.glossary, within_reach(text, self.brief.settings)
        return glossary.terms_in(self._with_trademark_signs(text)) if glossary else []

    @cached_property
    def hinted(self) -> str:
        """`plain` with the terms and the match, as far as the model has learnt to use them."""
        learnt, brief = self.brief.preparation, self.brief
        terms = self.terms if learnt.terms else []
        if terms and self.shows_codes:
            terms = brief.glossary.terms_in(self.plain)
        match = None
        if (
            self.match
            and self.match.similarity >= _USEFUL_MATCH
            and self.shows_match
            and learnt.matches
        ):
            match = (
                self.match.target if self.shows_codes else brief.memory.masked_target(self.match)
            )
        return annotated(self.plain, terms, match) if terms or match else self.plain

    def finish(self, output: str, ids: Sequence[int], source_length: int) -> Finished:
        """`output` is the text of `ids`. `source_length` counts the subwords of `plain`."""
        segment, brief, faults = self.segment, self.brief, dict[Flag, int]()
        text = self._without_marks(output)
        if brief.corrects and (valid := self._without_invalid(text)) != text:
            text, faults[Flag.INVALID_BYTES] = valid, 1
        text, lost = self._masked(text) if self.shows_codes else (text, 0)
        if brief.corrects and (right := with_numbers_of(segment.text, text)) != text:
            text, faults[Flag.REPAIRED_NUMBER] = right, 1
        wanted: list[str] = []
        if numbers := changed_numbers(segment.text, text):
            # Outside technical text, a small number that is missing has probably become a word.
            is_strict = brief.text.source.placeholders or numbers.surplus
            lacking = [n for n in numbers.missing if is_strict or not n.is_often_spelt]
            wanted += map(self._as_written, lacking) if brief.corrects else ()
            faults[Flag.CHANGED_NUMBER] = 2 * max(len(lacking), bool(numbers.surplus))
        elif lacks_minus(segment.text, text):
            faults[Flag.CHANGED_NUMBER] = 2
        words = self._with_trademark_signs(text) if self.terms else text
        if missed := [term.translations[0] for term in self.terms if not term.is_used_in(words)]:
            wanted += dict.fromkeys(missed)
            faults[Flag.MISSED_TERM] = 3 * len(set(missed))
        if _may_repeat(ids) and repeats(text) and not repeats(segment.text):
            faults[Flag.REPETITION] = 2
        if source_length >= _SHORT_FROM and len(ids) < _SHORT_SHARE * source_length:
            faults[Flag.TOO_SHORT] = 2
        if brief.corrects and _is_copy(segment.text, text):
            faults[Flag.UNTRANSLATED] = 0  # no fault, since a copy may be right
        if brief.corrects and is_in_capitals(segment.text):
            text = upper(text, brief.text.target.language)
        if brief.corrects:
            text = with_no_break_spaces_of(segment.text, text)
        has_codes = brief.corrects and (brief.text.source.placeholders or segment.codes.codes)
        text, repairs = segment.restore(text, strict=bool(has_codes))
        if repairs := repairs + lost:
            faults[Flag.REPAIRED_CODE] = 1
        counted = (n for flag, n in faults.items() if brief.corrects or flag is Flag.MISSED_TERM)
        flags = tuple(flag for flag in Flag if flag in faults)
        return Finished(text, repairs, flags, sum(counted), tuple(wanted), len(ids))

    def guide(self, best: Finished) -> Guide | None:
        """What a further search must do to improve on `best`, if it can do anything.

        The phrases include those that `best` has as they are, so that the search keeps them.
        """
        avoids_repeats = bool(self.brief.corrects) and Flag.REPETITION in best.flags
        if not (best.wanted or avoids_repeats):
            return None
        used = (text for term in self.terms for text in term.translations if text in best.text)
        target = self.brief.text.target
        phrases = (target.encode(text) for text in [*best.wanted, *dict.fromkeys(used)])
        spelt = [tuple(ids) for ids in phrases if ids and UNK not in ids][:_MAX_PHRASES]
        length = best.tokens + sum(map(len, spelt[: len(best.wanted)]))
        return Guide(tuple(spelt), avoids_repeats, length) if spelt or avoids_repeats else None

    def with_numbers_as_codes(self, best: Finished) -> "Draft | None":
        """A draft in which a placeholder stands for each number, if `best` has a wrong one."""
        brief = self.brief
        if not (
            Flag.CHANGED_NUMBER in best.flags and brief.corrects and brief.text.source.placeholders
        ):
            return None
        preparation = replace(brief.preparation, protect=(*brief.preparation.protect, WITH_DIGITS))
        tags = {tag.name for code in self.segment.codes.codes if (tag := tag_of(code))}
        segment = preparation.tolerantly(self.segment.source, closed=tags)  # which stay codes
        if not segment or segment.text == self.segment.text:
            return None
        return replace(self, segment=segment, shows_match=False)  # whose symbols would not fit

    def _masked(self, output: str) -> tuple[str, int]:
        """The output with symbols for the codes that it spells, and 1 if it lost an accelerator."""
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
        """A tag may stand inside a word. Any other code is a word, and must not join two others."""
        codes = self.segment.codes
        is_tag = re.compile("<(?!br)").match
        return single_spaced(SYMBOL.sub(lambda s: "" if is_tag(codes.unmask(s[0])) else " ", text))

    def _without_marks(self, output: str) -> str:
        learnt = self.brief.preparation
        has_marks = (learnt.terms or learnt.matches) and not MARK.search(self.segment.text)
        return single_spaced(MARK.sub(" ", output)) if has_marks else output

    def _without_invalid(self, output: str) -> str:
        return _INVALID.sub(lambda found: found[0] * (found[0] in self.segment.text), output)


def _preparation_of(pipelines: Sequence[TextPipeline]) -> Preparation:
    """The first member's codes, and the hints that all members have learnt."""
    first, source = pipelines[0].preparation, pipelines[0].source
    terms = all(text.preparation.terms for text in pipelines)
    shared = replace(first, terms=terms, matches=all(t.preparation.matches for t in pipelines))
    if source.placeholders:
        return shared
    # Such a model may have learnt `<2de>` as an instruction, or `&quot;` as a word.
    words = (e for e in _MOSES_ESCAPES if source.vocabulary.ids([WORD_START + e]) != [UNK])
    return replace(shared, unknown_tags=False, text_tags=tuple(words))


def _is_copy(source: str, output: str) -> bool:
    """Whether the output has exactly the source's words, and those are more than a name."""
    words = _PLAIN_WORD.findall(source)
    is_phrase = len(words) > 1 and any(word.islower() and len(word) > 2 for word in words)
    return is_phrase and _PLAIN_WORD.findall(output) == words


def _may_repeat(ids: Sequence[int]) -> bool:
    """A quick test that nearly all loops pass, and few other translations."""
    pairs = [*pairwise(ids)]
    return len(set(pairs)) < len(pairs) or any(a == b for a, b in pairs)
