"""Separating a line's ordinary words from identifiers, which are the same in every language."""

import re

# A token ends at a space, a hyphen or punctuation, but `lvm.txt`, `udev_id` and `MD5` are one token
# each.
_TOKEN = re.compile(r"[^\s!-/:-@\[-`{-~–—«»“”„…]+(?:[._/:@=]+\w+)*")
_IN_IDENTIFIER = re.compile(r"[\d._/:@=]|[a-z][A-Z]|[A-Z]{2}[a-z]")


def ordinary_words(line: str) -> list[str]:
    """The line's words, without numbers, file names, URLs and mixed-case words like
    `BlendSpace`."""
    tokens = _TOKEN.findall(re.sub(r"&(?=\w)", "", line))  # `C&luster` marks a keyboard shortcut
    return [token for token in tokens if not (token.isascii() and _IN_IDENTIFIER.search(token))]
