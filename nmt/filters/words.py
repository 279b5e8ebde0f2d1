"""The ordinary words of a line, as against identifiers, which are the same in every language."""

import re

# Letters up to a space, a hyphen or punctuation. `lvm.txt`, `udev_id` and `MD5` are taken whole.
_TOKEN = re.compile(r"[^\s!-/:-@\[-`{-~–—«»“”„…]+(?:[._/:@=]+\w+)*")
_IN_IDENTIFIER = re.compile(r"[\d._/:@=]|[a-z][A-Z]|[A-Z]{2}[a-z]")


def ordinary_words(line: str) -> list[str]:
    """Without numbers, file names, addresses and words in mixed case, such as `BlendSpace`."""
    tokens = _TOKEN.findall(re.sub(r"&(?=\w)", "", line))  # `C&luster` marks a keyboard shortcut
    return [token for token in tokens if not (token.isascii() and _IN_IDENTIFIER.search(token))]
