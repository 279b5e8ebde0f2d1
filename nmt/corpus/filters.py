"""Rules that find a faulty pair or line by looking at it alone.

None counts words, since Chinese, Japanese and Thai put no spaces between them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from nmt.corpus.characters import letters_in
from nmt.corpus.identification import Identifier
from nmt.languages import base_language
from nmt.settings.cleaning import Cleaning
from nmt.text.placeholders import without_codes

Texts = Sequence[str]
"""A pair's sides, or one monolingual line."""

_SLACK = 10  # characters added to both sides, since the lengths of short sentences say little
_FEW = 3  # letters added likewise, for the sake of "It's 3:30."
_DIGIT = re.compile(r"\d")
_ENOUGH = 50  # lines, to learn anything of a corpus from


class Filters:
    def __init__(
        self, settings: Cleaning, languages: Sequence[str], sample: Sequence[Texts]
    ) -> None:
        """`sample` shows what is usual in this corpus."""
        self._settings, self.warnings = settings, list[str]()
        self.unchecked = list[str]()  # languages that the identifier does not know
        names = [name for name in settings.filters if name != "duplicates"]
        if len(languages) == 1:
            names = [name for name in names if name not in ("copies", "ratio", "numbers")]
        elif base_language(languages[0]) == base_language(languages[1]):
            names = [name for name in names if name != "copies"]  # a right answer may be one
        self.names = names
        if "ratio" in names:
            self._usual_ratio = median([len(t) / len(s) for s, t in sample] or [1.0])
        if "language" in names:
            columns = [[texts[side] for texts in sample] for side in range(len(languages))]
            self._identifiers = [*map(self._identifier, languages, columns)]

    def first_fault(self, texts: Texts, fingerprints: Texts) -> str | None:
        bare = [without_codes(text) for text in texts]
        for name in self.names:
            rule: Callable[[Texts], bool] = getattr(self, f"_{name}")
            if rule(fingerprints if name == "copies" else texts if name == "length" else bare):
                return name
        return None

    def _length(self, texts: Texts) -> bool:
        least, most = self._settings.min_characters, self._settings.max_characters
        return min(map(len, texts)) < least or max(map(len, texts)) > most

    def _copies(self, fingerprints: Texts) -> bool:
        return fingerprints[0] == fingerprints[1]

    def _letters(self, texts: Texts) -> bool:
        for text in texts:
            letters, size = letters_in(text), len(text) - text.count(" ")
            if not letters or letters + _FEW < self._settings.min_letters * (size + _FEW):
                return True
        return False

    def _ratio(self, texts: Texts) -> bool:
        # Both in the characters of the side that needs more of them.
        source = len(texts[0]) * max(1, self._usual_ratio) + _SLACK
        target = len(texts[1]) / min(1, self._usual_ratio) + _SLACK
        return max(source / target, target / source) > self._settings.max_ratio

    def _numbers(self, texts: Texts) -> bool:
        """Each has a digit that the other lacks. So 2 may become zwei, and 10,000 become 1万."""
        if not (_DIGIT.search(texts[0]) and _DIGIT.search(texts[1])):
            return False
        source, target = (
            Counter(filter(None, map(unicodedata.digit, _DIGIT.findall(text)))) for text in texts
        )
        return bool(source - target and target - source)

    def _language(self, texts: Texts) -> bool:
        return any(i and i.other_language(t) for i, t in zip(self._identifiers, texts, strict=True))

    def _identifier(self, language: str, lines: Texts) -> Identifier | None:
        """None where it cannot be trusted with this text."""
        identifier = Identifier(language)
        if not identifier.knows_language:
            self.unchecked.append(language)
            return None
        found = Counter(map(identifier.other_language, lines))
        del found[None]
        if found.total() >= _ENOUGH and found[""] < found.total() / 10:
            self.warnings.append(
                f"WARNING: the text given as {language} seems to be {found.most_common(1)[0][0]}, "
                "nearly all of it. Are source and target swapped? If not, it may be a language "
                "that the identifier confuses, so this side is not filtered by language."
            )
            return None
        return identifier
