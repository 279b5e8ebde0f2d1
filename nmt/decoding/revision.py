"""From lines and texts to checked translations, in as many searches as their faults need.

Each line is searched once. If its best hypothesis has a fault, the others are tried. If all have
lost a code, a term or a number, or loop, the line is searched again in a way that prevents that.
If its numbers are still wrong, they are hidden from the model as codes, which always come back.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from nmt.decoding.alignments import Attention
from nmt.decoding.confidence import Calibration, evidence_for
from nmt.decoding.drafts import Brief, Draft, Finished
from nmt.decoding.hypotheses import Guide, Hypothesis
from nmt.decoding.sentences import Sentence
from nmt.decoding.translation import Flag, Translation, combined
from nmt.text.code_syntax import closed_in
from nmt.text.icu import branches_of, is_frame, with_branches
from nmt.text.layout import Layout
from nmt.text.placeholders import TooManyCodes
from nmt.text.spacing import spaced_like

_MBR_RIVALS = 5


class Searched(NamedTuple):
    sentence: Sentence
    hypotheses: list[Hypothesis]
    attention: list[Attention | None]


Find = Callable[[Mapping[int, str], int, bool, Mapping[int, Guide] | None], dict[int, Searched]]
"""Takes prepared texts, how many hypotheses each needs, whether to align, and any guides."""


@dataclass(frozen=True)
class Candidate:
    translation: Translation
    finished: Finished


class Reviser:
    def __init__(self, brief: Brief, find: Find, calibration: Calibration) -> None:
        self._brief, self._find, self._calibration = brief, find, calibration
        self._settings = brief.settings
        self._keeps_samples = self._settings.method in ("sampling", "top_k")

    def translate_lines(
        self, lines: Mapping[int, str], n: int, align: bool
    ) -> dict[int, list[Translation]]:
        """The `n` best translations of each line, by its number."""
        drafts = {i: self._brief.draft(line) for i, line in lines.items()}
        found = self._translate(drafts, n, align)
        if not self._brief.corrects:
            return found
        return {i: [_with_edges(lines[i], one) for one in found[i]] for i in lines}

    def translate_texts(self, texts: Sequence[str]) -> list[Translation]:
        """A text that the memory has as a whole is not split into sentences."""
        brief, source, target = self._brief, self._brief.text.source, self._brief.text.target
        layouts, drafts, untranslated = [], dict[int, Draft](), dict[int, list[Translation]]()
        for text in texts:
            layout = Layout(text, source.language, brief.preparation.protect)
            if len(layout.sentences) > 1 and brief.memory and self._is_in_memory(text):
                layout = Layout(text, source.language, brief.preparation.protect, is_whole=True)
            layouts.append(layout)
            closed = closed_in(text)
            for sentence in layout.sentences:
                number = len(drafts) + len(untranslated) + 1
                if draft := self._tolerantly(sentence, closed):
                    drafts[number] = draft
                else:
                    flags = (Flag.UNTRANSLATED.value,)
                    untranslated[number] = [Translation(sentence, 0, 0, confidence=0, flags=flags)]
        found = self._translate(drafts, 1, False) | untranslated
        in_order, translations = (found[number][0] for number in sorted(found)), []
        for layout in layouts:
            parts = [*islice(in_order, len(layout.sentences))]
            text = layout.filled([part.text for part in parts], target.language)
            translations.append(combined(text, parts))
        return translations

    def _candidates(
        self, drafts: Mapping[int, Draft], n: int = 1, align: bool = False
    ) -> dict[int, list[Candidate]]:
        """The model's translations of each draft, best first."""
        drafts = dict(drafts)
        found = self._search(drafts, n, align)
        again = {
            i: replace(draft, shows_codes=False)
            for i, draft in drafts.items()
            if draft.shows_codes and found[i][0].finished.repairs
        }
        drafts |= again
        found |= self._search(again, n, align)
        if self._keeps_samples:
            return found
        guides = {i: guide for i in drafts if (guide := drafts[i].guide(found[i][0].finished))}
        for i, guided in self._search({i: drafts[i] for i in guides}, 1, align, guides).items():
            if guided and guided[0].finished.faults < found[i][0].finished.faults:
                found[i] = [guided[0], *found[i]][:n]
        masked = {
            i: d for i in drafts if (d := drafts[i].with_numbers_as_codes(found[i][0].finished))
        }
        for i, (best,) in self._search(masked, 1, align).items():
            is_right = Flag.CHANGED_NUMBER not in best.finished.flags
            if is_right and set(best.finished.wanted) <= set(found[i][0].finished.wanted):
                found[i] = [best, *found[i]][:n]
        return found

    def _translate(
        self, drafts: Mapping[int, Draft], n: int, align: bool
    ) -> dict[int, list[Translation]]:
        needing = {i: draft for i, draft in drafts.items() if draft.ready is None}
        searched = self._candidates(needing, n, align)
        found = {
            i: [Translation(draft.ready, 0.0, 0.0, match=draft.match)] * n
            if draft.ready is not None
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
        if not drafts:
            return {}
        settings = self._settings
        widths = {"beam": settings.beam, "mbr": min(settings.samples, _MBR_RIVALS)}
        rivals = widths.get(settings.method, 1)
        texts = {i: self._input_for(draft, align) for i, draft in drafts.items()}
        searched = self._find(texts, max(n, rivals), align, guides)
        return {i: self._ranked(drafts[i], found, n, align) for i, found in searched.items()}

    def _input_for(self, draft: Draft, align: bool) -> str:
        """Hints are left out where they would shift an alignment, or make the source too long."""
        brief, text = self._brief, draft.plain if align else draft.hinted
        if text != draft.plain and Sentence(text, [brief.text], self._settings).is_cut:
            text = draft.plain
        return brief.in_known_form(text)

    def _ranked(self, draft: Draft, searched: Searched, n: int, align: bool) -> list[Candidate]:
        """The `n` hypotheses with the fewest faults, and among equals the first ones."""
        sentence, candidates = searched.sentence, list[Candidate]()
        length = len(sentence.ids[0])
        if draft.hinted != draft.plain:
            length = min(length, len(self._brief.text.encode_source(draft.plain)))
        match = draft.match.similarity if draft.match else 0.0
        subwords = self._brief.text.target.vocabulary.tokens
        for found, attention in zip(searched.hypotheses, searched.attention, strict=True):
            finished = draft.finish(sentence.spelt(found, attention), found.ids, length)
            texts = draft.segment.source, finished.text
            evidence = evidence_for(
                found, searched.hypotheses, subwords, length, texts, finished.faults, match
            )
            flags = (*finished.flags, *[Flag.CUT_SOURCE] * sentence.is_cut)
            can_align = align and not finished.repairs  # a repair moves the words
            translation = Translation(
                finished.text,
                found.score(self._settings.length_penalty),
                found.log_probability,
                finished.repairs,
                sentence.aligned(found, attention, draft.segment.codes.unmask)
                if can_align and attention is not None
                else (),
                0.0 if sentence.is_cut else self._calibration.confidence(evidence),
                tuple(flag.value for flag in flags),
                draft.match,
                None if sentence.is_cut else evidence,
            )
            candidates.append(Candidate(translation, finished))
            if sum(not candidate.finished.faults for candidate in candidates) == n:
                break
        if not self._keeps_samples:
            candidates.sort(key=lambda candidate: candidate.finished.faults)
        return candidates[:n]

    def _with_frames(
        self, drafts: Mapping[int, Draft], found: dict[int, list[Translation]]
    ) -> dict[int, list[Translation]]:
        """Translate the branches of ICU frames, which have come back in the source language."""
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
        draft = self._tolerantly(text, ())
        return bool(draft and draft.match and draft.match.is_exact)

    def _tolerantly(self, text: str, closed: Collection[str]) -> Draft | None:
        try:
            return self._brief.draft(text, closed)
        except TooManyCodes:
            return None


def _with_edges(line: str, translation: Translation) -> Translation:
    text = spaced_like(line, translation.text)
    return translation if text == translation.text else replace(translation, text=text)
