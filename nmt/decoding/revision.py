"""Translating lines and texts, with further searches for the translations that have faults.

1. Each line is searched once. If its best hypothesis has a fault, the others are checked too.
2. If a model without placeholders got a code wrong, the line is searched again without its codes.
3. If the best hypothesis lacks a term or a number, or repeats itself, a constrained search follows.
4. If the numbers are still wrong, they are masked as codes, and the line is searched once more.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from nmt.decoding.alignments import Attention
from nmt.decoding.confidence import Calibration, features_of
from nmt.decoding.drafts import CheckedOutput, Draft, TranslationContext
from nmt.decoding.hypotheses import Guide, Hypothesis
from nmt.decoding.sentences import Sentence
from nmt.decoding.translation import Flag, Translation, combined
from nmt.text.code_syntax import closed_in
from nmt.text.icu import branches_of, is_frame, with_branches
from nmt.text.layout import Layout
from nmt.text.placeholders import TooManyCodes
from nmt.text.spacing import spaced_like

_MBR_FALLBACKS = 5  # the best samples of MBR decoding that are checked for faults


class SearchResult(NamedTuple):
    """One sentence's hypotheses, best first, each with its attention if that was needed."""

    sentence: Sentence
    hypotheses: list[Hypothesis]
    attention: list[Attention | None]


SearchFunction = Callable[
    [Mapping[int, str], int, bool, Mapping[int, Guide] | None], dict[int, SearchResult]
]
"""Runs a search. Its arguments are the model's inputs by line number, the number of hypotheses for
each, whether to compute attention for word alignments, and the constraints by line number, if
any."""


@dataclass(frozen=True)
class Candidate:
    translation: Translation
    checked: CheckedOutput


class Reviser:
    """Runs the searches for each line, and returns the translations with the fewest faults."""

    def __init__(
        self, context: TranslationContext, find: SearchFunction, calibration: Calibration
    ) -> None:
        self._context, self._find, self._calibration = context, find, calibration
        self._settings = context.settings
        self._keeps_samples = self._settings.method in ("sampling", "top_k")

    def translate_lines(
        self, lines: Mapping[int, str], n: int, align: bool
    ) -> dict[int, list[Translation]]:
        """The `n` best translations of each line, by its number."""
        drafts = {i: draft for i in lines if (draft := self._draft_or_none(lines[i], ()))}
        found = self._translate(drafts, n, align)
        found = {i: found[i] if i in found else [_untranslated(lines[i])] * n for i in lines}
        if not self._context.corrects:
            return found
        return {i: [_with_edges(lines[i], one) for one in found[i]] for i in lines}

    def translate_texts(self, texts: Sequence[str]) -> list[Translation]:
        """Translate texts sentence by sentence, and keep their layout.

        A text that has an exact match in the memory as a whole is not split.
        """
        context = self._context
        source, target = context.text.source, context.text.target
        layouts, drafts, untranslated = [], dict[int, Draft](), dict[int, list[Translation]]()
        for text in texts:
            layout = Layout(text, source.language, context.preparation.protect)
            if len(layout.sentences) > 1 and context.memory and self._is_in_memory(text):
                layout = Layout(text, source.language, context.preparation.protect, is_whole=True)
            layouts.append(layout)
            closed = closed_in(text)
            for sentence in layout.sentences:
                number = len(drafts) + len(untranslated) + 1
                if draft := self._draft_or_none(sentence, closed):
                    drafts[number] = draft
                else:
                    untranslated[number] = [_untranslated(sentence)]
        found = self._translate(drafts, 1, False) | untranslated
        in_order, translations = (found[number][0] for number in sorted(found)), []
        for layout in layouts:
            parts = [*islice(in_order, len(layout.sentences))]
            text = layout.filled([part.text for part in parts], target.language)
            translations.append(combined(text, parts))
        return translations

    def _candidates(
        self, drafts: Mapping[int, Draft], n: int, align: bool
    ) -> dict[int, list[Candidate]]:
        """The model's translations of each draft, best first, after any further searches."""
        drafts = dict(drafts)
        found = self._search(drafts, n, align)
        again = {
            i: replace(draft, shows_codes=False)
            for i, draft in drafts.items()
            if draft.shows_codes and found[i][0].checked.repairs
        }
        drafts |= again
        found |= self._search(again, n, align)
        if self._keeps_samples:
            return found
        guides = {i: guide for i in drafts if (guide := drafts[i].guide(found[i][0].checked))}
        for i, guided in self._search({i: drafts[i] for i in guides}, 1, align, guides).items():
            if guided and guided[0].checked.faults < found[i][0].checked.faults:
                found[i] = [guided[0], *found[i]][:n]
        masked = {
            i: d for i in drafts if (d := drafts[i].with_numbers_as_codes(found[i][0].checked))
        }
        for i, (best,) in self._search(masked, 1, align).items():
            is_right = Flag.CHANGED_NUMBER not in best.checked.flags
            if is_right and set(best.checked.missing) <= set(found[i][0].checked.missing):
                found[i] = [best, *found[i]][:n]
        return found

    def _translate(
        self, drafts: Mapping[int, Draft], n: int, align: bool
    ) -> dict[int, list[Translation]]:
        """The `n` best translations of each draft. Only those that need the model are searched."""
        needing = {i: draft for i, draft in drafts.items() if draft.direct_translation is None}
        searched = self._candidates(needing, n, align)
        found = {
            i: [Translation(draft.direct_translation, 0.0, 0.0, match=draft.match)] * n
            if draft.direct_translation is not None
            else [candidate.translation for candidate in searched[i]]
            for i, draft in drafts.items()
        }
        return self._with_frames(drafts, found)

    def _search(
        self,
        drafts: Mapping[int, Draft],
        n: int,
        align: bool,
        guides: Mapping[int, Guide] | None = None,
    ) -> dict[int, list[Candidate]]:
        """Run one search, and return the `n` best candidates for each draft."""
        if not drafts:
            return {}
        settings = self._settings
        widths = {"beam": settings.beam, "mbr": min(settings.samples, _MBR_FALLBACKS)}
        width = widths.get(settings.method, 1)
        texts = {i: self._input_for(draft, align) for i, draft in drafts.items()}
        searched = self._find(texts, max(n, width), align, guides)
        return {i: self._ranked(drafts[i], found, n, align) for i, found in searched.items()}

    def _input_for(self, draft: Draft, align: bool) -> str:
        """The text that the model reads.

        Terms and a match are left out if they would shift word alignments, or make the source too
        long.
        """
        context, text = self._context, draft.plain_input if align else draft.annotated_input
        if (
            text != draft.plain_input
            and Sentence(text, [context.text], self._settings).is_truncated
        ):
            text = draft.plain_input
        return context.in_known_form(text)

    def _ranked(self, draft: Draft, searched: SearchResult, n: int, align: bool) -> list[Candidate]:
        """Check the hypotheses, and return the `n` with the fewest faults.

        Ties keep the search's order. Samples are never reordered.
        """
        sentence, candidates = searched.sentence, list[Candidate]()
        length = len(sentence.ids[0])
        if draft.annotated_input != draft.plain_input:
            length = min(length, len(self._context.text.encode_source(draft.plain_input)))
        match = draft.match.similarity if draft.match else 0.0
        subwords = self._context.text.target.vocabulary.tokens
        for found, attention in zip(searched.hypotheses, searched.attention, strict=True):
            checked = draft.check(sentence.text_of(found, attention), found.ids, length)
            texts = draft.segment.source, checked.text
            features = features_of(
                found, searched.hypotheses, subwords, length, texts, checked.faults, match
            )
            flags = (*checked.flags, *[Flag.CUT_SOURCE] * sentence.is_truncated)
            can_align = align and not checked.repairs  # a repair moves the words
            translation = Translation(
                checked.text,
                found.score(self._settings.length_penalty),
                found.log_probability,
                checked.repairs,
                sentence.aligned(found, attention, draft.segment.codes.unmask)
                if can_align and attention is not None
                else (),
                0.0 if sentence.is_truncated else self._calibration.confidence(features),
                tuple(flag.value for flag in flags),
                draft.match,
                None if sentence.is_truncated else features,
            )
            candidates.append(Candidate(translation, checked))
            if sum(not candidate.checked.faults for candidate in candidates) == n:
                break
        if not self._keeps_samples:
            candidates.sort(key=lambda candidate: candidate.checked.faults)
        return candidates[:n]

    def _with_frames(
        self, drafts: Mapping[int, Draft], found: dict[int, list[Translation]]
    ) -> dict[int, list[Translation]]:
        """Translate the branches of ICU expressions, such as `{n, plural, one {…} other {…}}`.

        Each expression was masked as one inline code, so it is still untranslated in `found`.
        """
        frames = [
            (i, code, branches_of(code))
            for i, draft in drafts.items()
            if not (
                draft.match and draft.match.is_exact and draft.match.source == draft.segment.source
            )
            for code in dict.fromkeys(draft.segment.codes.codes)
            if is_frame(code)
        ]
        if not frames:
            return found
        translated = iter(self.translate_texts([text for *_, texts in frames for text in texts]))
        for i, frame, branches in frames:
            parts = [*islice(translated, len(branches))]
            new = with_branches(frame, [part.text for part in parts])
            for rank, old in enumerate(found[i]):
                whole = combined(old.text.replace(frame, new), [old, *parts])
                found[i][rank] = replace(whole, score=old.score, match=old.match)
        return found

    def _is_in_memory(self, text: str) -> bool:
        draft = self._draft_or_none(text, ())
        return bool(draft and draft.match and draft.match.is_exact)

    def _draft_or_none(self, text: str, closed: Collection[str]) -> Draft | None:
        try:
            return self._context.draft(text, closed)
        except TooManyCodes:
            return None


def _untranslated(source: str) -> Translation:
    """The source in place of its translation, for a sentence with too many codes."""
    return Translation(source, 0, 0, confidence=0, flags=(Flag.UNTRANSLATED.value,))


def _with_edges(line: str, translation: Translation) -> Translation:
    """The translation with the leading and trailing spaces of its source line."""
    text = spaced_like(line, translation.text)
    return translation if text == translation.text else replace(translation, text=text)
