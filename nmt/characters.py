"""Finding the letters of a line in any script.

Combining marks count as letters, since many scripts write their vowels with them.
"""

import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts that put no spaces between words, for a character class of the `regex` package."""

_OTHER = {
    kind: (regex.compile(rf"[^{classes}]+"), bytes(c for c in range(128) if not keep(chr(c))))
    for kind, classes, keep in (
        ("letters", r"\p{L}\p{M}", str.isalpha),
        ("alphanumerics", r"\p{L}\p{M}\p{N}", str.isalnum),
    )
}


def _only(kind: str, line: str) -> str:
    pattern, ascii_others = _OTHER[kind]
    # Deleting ASCII bytes is ten times as fast as the regex, and is enough for most lines.
    rest = line.encode().translate(None, ascii_others).decode()
    return rest if rest.isalpha() or rest.isascii() else pattern.sub("", rest)


def letters_in(line: str) -> int:
    return len(_only("letters", line))


def fingerprint(line: str) -> str:
    """The line without case, punctuation and spacing, for finding near-identical sentences."""
    return _only("alphanumerics", unicodedata.normalize("NFKC", line).casefold()) or line
