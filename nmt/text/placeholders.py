"""Inline codes such as `<b>`, `%s` and `{name}`, as numbered symbols that a model can place.

In text, symbol n is a private-use character, which `Codec` turns into a reserved id.
"""

import re
from collections.abc import Sequence

from nmt.text.vocabulary import PLACEHOLDERS

_FIRST = 0x10FF01
SYMBOLS = "".join(chr(_FIRST + n) for n in range(len(PLACEHOLDERS)))

_VALUE = r"""(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_TAG = rf"</?[A-Za-z\d][\w:.-]{{0,40}}(?:(?:\s+[a-z]+)??\s+[\w:.-]+\s*=\s*{_VALUE})*+\s*/?>"
# Not after a digit, and without printf's blank flag, so that "50%ige" and "5% of" stay text.
_PRINTF = r"(?<![\d%])%(?:\d+\$|\(\w+\))?[-+#0]?\d{0,3}(?:\.\d+)?(?:ll|l|z)?[sdifuxXgec@]"
_NAMED = (
    r"%[A-Za-z_]\w{1,40}%|(?<![\d%])%\d(?![\w$])|\{\{[^{}]{1,80}\}\}|[$%]?\{[\w.:!,#<>^+-]{0,80}\}"
)
_CODE = re.compile(f"{_TAG}|{_NAMED}|{_PRINTF}|[{SYMBOLS}]")
_SIGN = re.compile(f"[<%{{{SYMBOLS}]")
_IN_ORDER = re.compile(r"%[^$(%{]*[a-zA-Z@]|\{(:.*)?\}")  # these take their values by position
_SYMBOL = re.compile(f"([{SYMBOLS}])")
_UNSPACED = "\u0e00"  # Thai, and the later scripts, may put no spaces between words
_TAG_NAME = re.compile(r"<(/?)([^\s/>]+)")


def without_codes(text: str) -> str:
    return " ".join(_CODE.sub(" ", text).split()) if _SIGN.search(text) else text


def mask_pair(source: str, target: str) -> tuple[str, str]:
    """A code that the source lacks leaves the target, since no model could know of it."""
    codes = Codes(source)
    return codes.masked, codes.mask(target)


class Codes:
    """The codes of one source sentence, numbered in its order."""

    def __init__(self, source: str) -> None:
        found = list(_CODE.finditer(source)) if _SIGN.search(source) else []
        self.codes = [code[0] for code in found]
        self.masked = self.mask(source)
        # Where each stands, as a share of the text, and whether it has a space before and after.
        self._places: list[tuple[float, str, str]] = []
        text, passed = len(source) - sum(map(len, self.codes)), 0
        for code in found:
            before = " " * source.endswith(" ", 0, code.start())
            after = " " * source.startswith(" ", code.end())
            self._places.append(((code.start() - passed) / max(1, text), before, after))
            passed += len(code[0])

    def mask(self, text: str) -> str:
        """Codes beyond the last symbol are hidden from the model, and come back as repairs."""
        if not _SIGN.search(text):
            return text
        free: dict[str, list[str]] = {}
        for code, symbol in zip(self.codes, SYMBOLS, strict=False):
            free.setdefault(code, []).insert(0, symbol)
        return " ".join(_CODE.sub(lambda m: (free.get(m[0]) or [""]).pop(), text).split())

    def unmask(self, text: str) -> str:
        return text.translate(dict(zip(map(ord, SYMBOLS), self.codes, strict=False)))

    def restore(self, output: str) -> tuple[str, int]:
        """Put the codes back, each once and with tags properly nested. Also count the repairs."""
        if not self.codes and not _SIGN.search(output):
            return output, 0
        texts, order, repairs = [""], list[int](), 0  # a text before each code, and one at the end
        for index, part in enumerate(_SYMBOL.split(output)):
            if index % 2 == 0:
                text, invented = _CODE.subn("", part)
                texts[-1] += text
                repairs += invented
            elif (number := SYMBOLS.index(part)) < len(self.codes) and number not in order:
                order.append(number)
                texts.append("")
            else:
                repairs += 1
        for number in sorted(set(range(len(self.codes))) - set(order)):
            self._insert(number, texts, order)
            repairs += 1
        sound = self._in_order(self._nested(order))
        repairs += sound != order
        codes = [self.codes[number] for number in sound]
        return " ".join(
            "".join(t + c for t, c in zip(texts, [*codes, ""], strict=True)).split()
        ), repairs

    def _insert(self, number: int, texts: list[str], order: list[int]) -> None:
        """At the end of the word that is as far through the output as it was through the source."""
        share, before, after = self._places[number]
        index, offset = 0, round(share * sum(map(len, texts)))
        while index < len(order) and (
            offset > len(texts[index]) or (offset == len(texts[index]) and order[index] < number)
        ):
            offset -= len(texts[index])
            index += 1
        text = texts[index]
        if 0 < offset < len(text) and (" " in text or text[offset] < _UNSPACED):
            gaps = [0, len(text), *(gap.start() + (not after) for gap in re.finditer(" ", text))]
            offset = min(gaps, key=lambda gap: abs(gap - offset))
        texts[index : index + 1] = text[:offset] + before, after + text[offset:]
        order.insert(index, number)

    def _nested(self, order: Sequence[int]) -> list[int]:
        """The same codes in the same places, but exchanged so that pairs neither cross nor turn."""
        closing = self._pairs()
        opening = {end: start for start, end in closing.items()}
        open_now: list[int] = []
        seen, sound = set[int](), []
        for number in order:
            start = opening.get(number, number)
            if start not in closing:
                sound.append(number)
            elif start in seen:
                sound.append(closing[open_now.pop()])
            else:
                seen.add(start)
                open_now.append(start)
                sound.append(start)
        return sound

    def _in_order(self, order: Sequence[int]) -> list[int]:
        """`%s` and `%d` must keep their order, or the program would fill them wrongly."""
        positional = {n for n in order if _IN_ORDER.fullmatch(self.codes[n])}
        next_in_order = iter(sorted(positional))
        return [next(next_in_order) if number in positional else number for number in order]

    def _pairs(self) -> dict[int, int]:
        """For each tag that the source opens and closes, the one that closes it."""
        open_now: dict[str, list[int]] = {}
        pairs = {}
        for number, code in enumerate(self.codes):
            if (tag := _TAG_NAME.match(code)) and not code.endswith("/>"):
                starts = open_now.setdefault(tag[2].lower(), [])
                if not tag[1]:
                    starts.append(number)
                elif starts:
                    pairs[starts.pop()] = number
        return pairs
