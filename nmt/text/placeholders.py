"""Inline codes such as `<b>`, `%s` and `{name}`, as numbered symbols that a model can place.

In text, symbol n is a private-use character, which `Codec` turns into a reserved id.
"""

import re
from collections.abc import Sequence
from itertools import chain

from nmt.errors import UserError
from nmt.text.vocabulary import PLACEHOLDERS

MAX_CODES = 500
_FIRST = 0x10FF01
SYMBOLS = "".join(chr(_FIRST + n) for n in range(len(PLACEHOLDERS)))

_VALUE = r"""(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)"""
_TAG = rf"</?[A-Za-z\d][\w:.-]{{0,40}}(?:\s+[a-zA-Z][\w:.-]*+(?:\s*=\s*{_VALUE})?){{0,40}}+\s*/?>"
# Not after a digit, and without printf's blank flag, so that "50%ige" and "5% of" stay text.
_PRINTF = (
    r"(?<![\d%])%(?:\d+\$|\(\w+\))?[-+#0,]?(?:\d{0,3}|\*)(?:\.[\d*]+)?(?:hh?|ll?|z)?[sdifuxXgec@]"
)
_NAMED = "|".join(
    (
        r"%[A-Z_][A-Z_\d]{2,40}%|(?<![\d%])%L?[1-9](?![\w$])",
        r"\{\{[^{}]{1,80}\}\}|\{ \$\w+ \}|[$%]?\{[\w.:!#<>^+-]{0,80}(?:, ?[\w#.]{1,20}){0,2}\}",
    )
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
    codes = Codes(source)
    return codes.masked, codes.mask(target)


def _kind(code: str) -> str:
    """What translators leave as it is: a tag's name, but not its attributes."""
    tag = _TAG_NAME.match(code)
    return f"<{tag[1]}{tag[2].lower()}" if tag else code


class Codes:
    """The codes of one source sentence, numbered in its order."""

    def __init__(self, source: str) -> None:
        found = list(_CODE.finditer(source)) if _SIGN.search(source) else []
        if len(found) > MAX_CODES:
            raise UserError(
                f"{source!r:.60} has over {MAX_CODES} inline codes. Split it into sentences."
            )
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
        free = dict(enumerate(self.codes))
        positional = [n for n, code in free.items() if code[0] == "%" and _IN_ORDER.fullmatch(code)]

        def symbol(found: re.Match[str]) -> str:
            """A code that the source lacks may be text, as `<Eingabe>` or `%5` is, and stays."""
            code, index = found[0], re.match(r"%(\d+)\$", found[0])
            fits = chain(
                (n for n in free if free[n] == code),
                (n for n in free if _kind(free[n]) == _kind(code)),
                (n for n in positional[int(index[1]) - 1 :][:1] if n in free) if index else (),
            )
            if (number := next(fits, None)) is None:
                return "" if code in SYMBOLS else code
            del free[number]
            return SYMBOLS[number : number + 1]

        return " ".join(_CODE.sub(symbol, text).split())

    def unmask(self, text: str) -> str:
        return text.translate(dict(zip(map(ord, SYMBOLS), self.codes, strict=False)))

    def restore(self, output: str) -> tuple[str, int]:
        """Put the codes back, each once and with tags properly nested. Also count the repairs."""
        if not self.codes and not _SIGN.search(output):
            return output, 0
        texts, order, repairs = [""], list[int](), 0  # a text before each code, and one at the end
        kinds = set(map(_kind, self.codes))
        for index, part in enumerate(_SYMBOL.split(output)):
            if index % 2 == 0:
                # The model may have spelt out a code that it should have placed.
                texts[-1] += _CODE.sub(lambda m: "" if _kind(m[0]) in kinds else m[0], part)
                repairs += sum(_kind(code) in kinds for code in _CODE.findall(part))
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
