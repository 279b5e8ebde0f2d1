from collections import Counter
from functools import partial

from nmt.filters.base import Check, Filter, Sample, Sides
from nmt.filters.words import ordinary_words
from nmt.languages import base_language

_MOST_WORDS = 3  # of a name or a label
_MOST_CASELESS = 4  # characters of a name in Chinese, whose sentences have no spaces


class Copies(Filter):
    """The sides differ only in case, punctuation and spacing. Copies that teach what to leave
    untranslated are kept: codes, numbers, identifiers, and a name or label of up to three words
    that the corpus does not usually translate. This does not apply if both sides are in one
    language, where a copy may be the right answer."""

    needs_pairs = True

    def check_for(self, sample: Sample) -> Check | None:
        source, target = map(base_language, sample.languages)
        return partial(_is_untranslated, _translated_words(sample)) if source != target else None


def _is_untranslated(translated: frozenset[str], sides: Sides) -> bool:
    if sides.fingerprints[0] != sides.fingerprints[1]:
        return False
    words = ordinary_words(sides.plain[0])
    return bool(words) and (
        len(words) > _MOST_WORDS
        or (len(words) > 1 and " " in sides.plain[0] and any(map(str.islower, words)))
        or any(word.lower() == word.upper() and len(word) > _MOST_CASELESS for word in words)
        or not translated.isdisjoint(map(str.casefold, words))
    )


def _translated_words(sample: Sample) -> frozenset[str]:
    """The source words that the targets of their pairs nearly always lack, copies aside."""
    seen, copied = Counter[str](), Counter[str]()
    for source, target in sample.rows:
        words = {word.casefold() for word in ordinary_words(source) if source != target}
        folded = target.casefold().replace("&", "").replace("_", "")
        seen.update(words)
        copied.update(word for word in words if word in folded)
    return frozenset(word for word, n in seen.items() if n > 1 and copied[word] < n / 3)
