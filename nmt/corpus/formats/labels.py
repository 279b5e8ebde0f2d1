"""Selecting the source and the target among texts that are labelled with languages, as in TMX."""

from collections.abc import Sequence
from functools import lru_cache

from nmt.corpus.formats.units import MissingLanguageError, Request, Unit, UnstatedLanguageError
from nmt.errors import UserError, listing
from nmt.languages import base_language, language_of

Labelled = tuple[str | None, str]
"""A language label, or None if the file gives none, and a text."""
_NO_LABEL = (None, "", "und", "unknown")


class LanguageSelector:
    """Selects the requested languages from each unit of one file.

    It records the labels that it sees, to report a language that the file lacks, or one that
    matches two regional variants such as pt-BR and pt-PT.
    """

    def __init__(self, name: str, request: Request) -> None:
        self._name, self._wanted = name, (request.source, request.target)
        self._request = request
        self._seen: dict[str, None] = {}
        self._used: tuple[set[str | None], set[str | None]] = (set(), set())
        self._choose = lru_cache(1024)(self._choose_anew)

    def unit(self, texts: Sequence[Labelled]) -> Unit:
        """Build a unit from labelled texts. If the format marks an original, it must come first."""
        sources, targets = self._choose(tuple(label for label, _ in texts))
        return Unit(texts[sources[0]][1] if sources else "", tuple(texts[i][1] for i in targets))

    def check_found(self) -> None:
        """Raise if a requested language never appeared. Call this after the last unit."""
        for language, used in zip(self._wanted, self._used, strict=True):
            if language and not used and self._seen:
                raise MissingLanguageError(
                    f"{self._name} has no text in {language}. It has: {listing(self._seen)}."
                )

    def _choose_anew(self, labels: tuple[str | None, ...]) -> tuple[list[int], list[int]]:
        """Return the indices of the source texts and of the target texts among these labels."""
        self._seen |= dict.fromkeys(filter(None, labels))
        sources, targets = (self._side(side, labels) for side in (0, 1))
        if all(self._wanted) and sources == targets:  # one language, as in a correction task
            sources, targets = sources[:1], targets[1:]
        lacking = (self._wanted[0] and not sources) or (self._wanted[1] and not targets)
        if self._request.stated_only and lacking and any(x in _NO_LABEL for x in labels):
            raise UnstatedLanguageError(self._name)
        # An unlabelled text is assumed to be in the requested language that is still missing. The
        # first text is the original, and originals are nearly always English. So an unlabelled
        # first text is used as the target only if the target language is English.
        rest = [i for i in range(len(labels)) if i not in sources + targets]
        for side, found in enumerate((sources, targets)):
            wanted = self._wanted[side]
            may_be_original = base_language(wanted or "") == "en" or (
                side == 0 and (targets or not any(labels))
            )
            unlabelled = [i for i in rest if not labels[i] and (i or may_be_original)]
            if wanted and not found and unlabelled:
                found.append(unlabelled[0] if side == 0 else unlabelled[-1])
                rest.remove(found[0])
                if None not in self._used[side] and (found[0] or not any(labels)):
                    self._request.report.notes.append(
                        f"{self._name} does not state a language, and is taken to have {wanted} "
                        f"{'translations' if found[0] else 'originals'}."
                    )
                self._used[side].add(None)
        return sources if self._wanted[0] else rest[:1], targets

    def _side(self, side: int, labels: tuple[str | None, ...]) -> list[int]:
        wanted, other = self._wanted[side], self._wanted[1 - side]
        if not wanted:
            return []
        theirs = other and language_of(other) != language_of(wanted) and language_of(other)
        fits = self._request.fitting(
            wanted, (x for x in labels if x and (not theirs or language_of(x) != theirs))
        )
        self._used[side].update(fits)
        plain = language_of(wanted)
        variants = {language_of(x): x for x in self._used[side] if x and language_of(x) != plain}
        if len(variants) > 1:
            names = sorted(variants.values())
            raise UserError(
                f"{self._name} has {listing(names)}, which all fit {wanted}. "
                f"Write the language with its region, as in {names[0]}."
            )
        return [i for i, label in enumerate(labels) if label in fits]
