"""Detecting the script of a text. Scripts are named by their ISO 15924 codes, such as `Latn`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from nmt.errors import UserError
from nmt.filters.words import ordinary_words
from nmt.languages import language_of

_SAME_LETTERS = {"Aran": "Arab", "Cyrs": "Cyrl", "Latf": "Latn", "Latg": "Latn", "Hang": "Kore"}
_SAME_LETTERS |= dict.fromkeys(("Hira", "Kana", "Hrkt"), "Jpan")
_CHINESE = ("Hani", "Hans", "Hant")
_CJK_WEIGHT = 3  # one Chinese, Japanese or Korean character counts as this many letters
# A side of at most this many words, all of which the other side has too, is taken for a name, and
# its script is not checked.
_MAX_NAME_WORDS = 3


def script_of(texts: Sequence[str], side: int) -> str | None:
    """The script of most letters in `texts[side]`, ignoring words that the other side also has.

    Chinese is `Hans` or `Hant` if its characters distinguish the two, and otherwise `Hani`. Return
    None if there are no letters to go by.
    """
    others = " ".join(text for n, text in enumerate(texts) if n != side).casefold()
    words = ordinary_words(texts[side])
    own = [word for word in words if word.casefold() not in others]
    text = "".join(own or (words if len(words) > _MAX_NAME_WORDS else ()))
    if text.isascii():
        return "Latn" if text else None
    counts = Counter(filter(None, map(_script_of_letter, text)))
    common, simplified, traditional = (counts.pop(script, 0) for script in _CHINESE)
    chinese = "Hans" if simplified > traditional else "Hant" if traditional > simplified else "Hani"
    mixed = next((script for script in ("Jpan", "Kore") if counts[script]), chinese)
    counts[mixed] = _CJK_WEIGHT * (counts[mixed] + common + simplified + traditional)
    script, letters = counts.most_common(1)[0]
    return script if letters else None


def fits(found: str | None, script: str) -> bool:
    """Whether `found`, a result of `script_of`, is compatible with the expected `script`."""
    script = _SAME_LETTERS.get(script, script)
    if found in _CHINESE:  # Japanese and Korean use these characters too
        return script in (found, "Hani", "Jpan", "Kore") or (found == "Hani" and script in _CHINESE)
    return found in (None, script)


def check_not_swapped(languages: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Raise if most pairs have each side in the usual script of the other side's language."""
    known = [*filter(None, map(language_of, languages))]
    usual = ["Hani" if (s := str(x.maximize().script)) in _CHINESE else s for x in known]
    if len(set(usual)) < 2:
        return
    found = [(script_of(row, 0), script_of(row, 1)) for row in rows]
    right, swapped = ([all(map(fits, f, order)) for f in found] for order in (usual, usual[::-1]))
    only_swapped = [row for row, a, b in zip(rows, swapped, right, strict=True) if a and not b]
    only_right = sum(a and not b for a, b in zip(right, swapped, strict=True))
    if len(only_swapped) > max(len(rows) / 2, 9 * only_right):
        source, target = only_swapped[0]
        raise UserError(
            f"Source and target are swapped: {source!r:.60} is given as {languages[0]}, and "
            f"{target!r:.60} as {languages[1]}. Exchange the files, or set `columns: "
            f"{{source: 2, target: 1}}`. If a language is written in an unusual script, add the "
            "script to its code, as in sr-Latn."
        )


@cache
def _script_of_letter(character: str) -> str | None:
    found = _any_script().match(character)
    script = found and _SAME_LETTERS.get(found.lastgroup, found.lastgroup)
    if script != "Hani":
        return script
    # GB 2312 has the characters in use in mainland China, and Big5 those of Taiwan.
    simplified, traditional = (bool(character.encode(x, "ignore")) for x in ("gb2312", "big5"))
    return script if simplified == traditional else "Hans" if simplified else "Hant"


@cache
def _any_script() -> Any:
    """A regex with one named group for each Unicode script."""
    import regex
    from langcodes.data_dicts import ALL_SCRIPTS

    groups = []
    for script in sorted(script for script in ALL_SCRIPTS if script[0] not in "QZ"):
        with suppress(regex.error):
            groups.append(regex.compile(rf"(?P<{script}>\p{{Script={script}}})").pattern)
    return regex.compile("|".join(groups))
