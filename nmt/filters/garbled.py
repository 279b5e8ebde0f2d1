import re

from nmt.filters.base import Filter, Sides

_GARBLED = re.compile("\ufffd|â€|[a-z]Ã")


class Garbled(Filter):
    """A side has lost characters to a wrong encoding, beyond repair: it has `�`, or remains such
    as `â€`."""

    def drops(self, sides: Sides) -> bool:
        return any(not text.isascii() and _GARBLED.search(text) for text in sides.texts)
