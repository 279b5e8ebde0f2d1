import re

from nmt.filters.base import Filter, Sides

_GARBLED = re.compile("\ufffd|â€|[a-z]Ã")


class Garbled(Filter):
    """A side has encoding damage that cannot be repaired: it contains `�`, or mojibake such as
    `â€`."""

    def drops(self, sides: Sides) -> bool:
        return any(not text.isascii() and _GARBLED.search(text) for text in sides.texts)
