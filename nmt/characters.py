"""A line's letters, in any script. Combining marks count, since many scripts' vowels are marks."""

import unicodedata

import regex

_OTHER = {
    kind: (regex.compile(rf"[^{classes}]+"), bytes(c for c in range(128) if not keep(chr(c))))
    for kind, classes, keep in (
        ("letters", r"\p{L}\p{M}", str.isalpha),
        ("alphanumerics", r"\p{L}\p{M}\p{N}", str.isalnum),
    )
}


def _only(kind: str, line: str) -> str:
    pattern, ascii_others = _OTHER[kind]
    # Deleting bytes is ten times as fast, and leaves nothing to do in most lines.
    rest = line.encode().translate(None, ascii_others).decode()
    return rest if rest.isalpha() or rest.isascii() else pattern.sub("", rest)


def letters_in(line: str) -> int:
    return len(_only("letters", line))


def fingerprint(line: str) -> str:
    """What is left of a line without its case, punctuation and spacing."""
    return _only("alphanumerics", unicodedata.normalize("NFKC", line).casefold()) or line
