from collections import Counter
from functools import partial

from nmt.filters.base import Check, Filter, Sample, Sides
from nmt.filters.words import ordinary_words
from nmt.languages import base_language

_MAX_NAME_WORDS = 3  # a longer copy is not a name or a label
_MAX_CASELESS_NAME = 4  # longest name in characters, in a script without case, such as Chinese


class Copies(Filter):
    """The target is an untranslated copy: the sides differ only in case, punctuation and
    spacing. Copies that teach the model what to leave untranslated are kept: inline codes,
    numbers, identifiers, and names of up to three words, unless the corpus usually translates
    one of those words. The filter is skipped if both sides are in the same language, where a
    copy may be correct."""

    needs_pairs = True

    def check_for(self, sample: Sample) -> Check | None:
        source, target = map(base_language, sample.languages)
        return partial(_is_untranslated, _translated_words(sample)) if source != target else None


def _is_untranslated(translated: frozenset[str], sides: Sides) -> bool:
    if sides.fingerprints[0] != sides.fingerprints[1]:
        return False
    words = ordinary_words(sides.plain[0])
    return bool(words) and (
        len(words) > _MAX_NAME_WORDS
        or (len(words) > 1 and " " in sides.plain[0] and any(map(str.islower, words)))
        or any(word.lower() == word.upper() and len(word) > _MAX_CASELESS_NAME for word in words)
        or not translated.isdisjoint(map(str.casefold, words))
    )


def _translated_words(sample: Sample) -> frozenset[str]:
    """The source words that the corpus usually translates.

    Such a word occurs in at least two pairs, and is copied into the target in less than a third of
    them. Pairs with identical sides are not counted.
    """
    seen, copied = Counter[str](), Counter[str]()
    for source, target in sample.rows:
        words = {word.casefold() for word in ordinary_words(source) if source != target}
        folded = target.casefold().replace("&", "").replace("_", "")
        seen.update(words)
        copied.update(word for word in words if word in folded)
    return frozenset(word for word, n in seen.items() if n > 1 and copied[word] < n / 3)
