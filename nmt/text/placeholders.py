"""Inline codes such as `<b>`, `%s` and `{name}`, as numbered symbols that a model can place.

In text, symbol n is a private-use character, which `Codec` turns into a reserved id.
"""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, chain

from nmt.errors import UserError
from nmt.text.code_syntax import (
    ICU_HEAD,
    SYMBOLS,
    Span,
    closed_in,
    find_codes,
    may_be_text,
    paired_tag_of,
    tag_of,
)
from nmt.text.spacing import single_spaced

MAX_CODES = 500
SYMBOL = re.compile(f"([{SYMBOLS}])")

# These take their values by position.
_IN_ORDER = re.compile(r"%[^$(%{<]*[a-zA-Z@]|\{([:!].*)?\}")
_UNSPACED = "\u0e00"  # Thai, and the later scripts, may put no spaces between words
_ICU_HEAD = re.compile(ICU_HEAD)
_BREAKS_A_PROGRAM = re.compile(r"<|[$%#@]?\{|%(?!\d+$)")  # if the source does not have it


class TooManyCodes(UserError):
    """A line has more than `MAX_CODES` inline codes."""


def without_codes(text: str) -> str:
    """The words of a text. Words in angle brackets, such as `<empty>`, are among them."""
    if not (spans := find_codes(text)):
        return text
    closed = closed_in(text)
    words = replace_spans(text, spans, lambda code: code if may_be_text(code, closed) else " ")
    return single_spaced(words)


def replace_spans(text: str, spans: Sequence[Span], new: Callable[[str], str]) -> str:
    """Replace each of these stretches of `text`, in order, with what `new` makes of it."""
    parts, passed = list[str](), 0
    for start, end in spans:
        parts += text[passed:start], new(text[start:end])
        passed = end
    return "".join(parts) + text[passed:]


def _kind(code: str) -> str:
    """What translators leave as it is: a tag's name but not its attributes, or an ICU argument."""
    if tag := tag_of(code):
        return f"<{'/' * tag.closes}{tag.name}"
    return head[0] if (head := _ICU_HEAD.match(code)) else code


class Codes:
    """The codes of one source sentence, numbered in its order.

    `protect` has further patterns for codes. `is_text` picks out what only looks like a code.
    """

    def __init__(
        self,
        source: str,
        protect: Sequence[str] = (),
        is_text: Callable[[str], bool] = lambda code: False,
    ) -> None:
        self._source, self._protect = source, protect
        self.spans = [(a, b) for a, b in find_codes(source, protect) if not is_text(source[a:b])]
        if len(self.spans) > MAX_CODES:
            raise TooManyCodes(
                f"{source!r:.60} has over {MAX_CODES} inline codes. Split it into sentences."
            )
        self.codes = [source[start:end] for start, end in self.spans]
        symbols = iter(SYMBOLS)
        self.masked = source
        """Codes beyond the last symbol are hidden from the model, and come back as repairs."""
        if self.codes:
            masked = replace_spans(source, self.spans, lambda _: next(symbols, ""))
            self.masked = single_spaced(masked)

    def mask(self, text: str) -> str:
        """A translation, with the symbols of the source's codes."""
        if not (spans := find_codes(text, self._protect)):
            return text
        free = dict(enumerate(self.codes))
        positional = [n for n, code in free.items() if code[0] == "%" and _IN_ORDER.fullmatch(code)]
        kinds = [*map(_kind, self.codes)]

        def symbol(code: str) -> str:
            """A code that the source lacks may be text, as `<Eingabe>` or `%5` is, and stays."""
            index, kind = re.match(r"%(\d+)\$", code), _kind(code)
            fits = chain(
                (n for n in free if free[n] == code),
                (n for n in free if kinds[n] == kind),
                (n for n in positional[int(index[1]) - 1 :][:1] if n in free) if index else (),
            )
            if (number := next(fits, None)) is None:
                return "" if code in SYMBOLS else code
            del free[number]
            return SYMBOLS[number : number + 1]

        return single_spaced(replace_spans(text, spans, symbol))

    def of_pair(self, target: str) -> tuple[str, str]:
        """Both sides, masked for training.

        A code that the translator did not keep stays text, so that a symbol is always copied.
        """
        masked = self.mask(target)
        if not target or all(symbol in masked for symbol in SYMBOLS[: len(self.codes)]):
            return self.masked, masked
        kept = [symbol for symbol in SYMBOLS if symbol in masked]
        numbering = dict(zip(map(ord, kept), SYMBOLS, strict=False))
        as_text = {
            ord(symbol): SYMBOL.sub("", code)
            for symbol, code in zip(SYMBOLS, self.codes, strict=False)
        }
        return self.masked.translate(as_text | numbering), masked.translate(numbering)

    def unmask(self, text: str) -> str:
        return text.translate(dict(zip(map(ord, SYMBOLS), self.codes, strict=False)))

    def restore(self, output: str, strict: bool = False) -> tuple[str, int]:
        """Put the codes back, each once and with tags properly nested. Also count the repairs.

        With `strict`, tags and format specifiers that the model has made up are removed.
        """
        if not self.codes and not find_codes(output):
            return output, 0
        texts, order, repairs = [""], list[int](), 0  # a text before each code, and one at the end
        for index, part in enumerate(SYMBOL.split(output)):
            if index % 2 == 0:
                while spans := self._surplus(part, strict):
                    part, repairs = replace_spans(part, spans, lambda _: ""), repairs + len(spans)
                texts[-1] += part
            elif (number := SYMBOLS.index(part)) < len(self.codes) and number not in order:
                order.append(number)
                texts.append("")
            else:
                repairs += 1
        for number in sorted(set(range(len(self.codes))) - set(order)):
            self._insert(number, texts, order)
            repairs += 1
        sound = self._in_order(self._around_lone_tags(self._nested(order)))
        repairs += sound != order
        joined = texts[0]
        for number, text in zip(sound, texts[1:], strict=True):
            joined += self._apart(self.codes[number], joined, text) + text
        return single_spaced(joined), repairs

    def _pairs(self) -> dict[int, int]:
        """For each tag that the source opens and closes, the one that closes it."""
        open_now: dict[str, list[int]] = {}
        pairs = {}
        for number, code in enumerate(self.codes):
            if tag := paired_tag_of(code):
                starts = open_now.setdefault(tag.name, [])
                if not tag.closes:
                    starts.append(number)
                elif starts:
                    pairs[starts.pop()] = number
        return pairs

    def _surplus(self, text: str, strict: bool) -> list[Span]:
        """The codes that the model has spelt out, although it should have placed a symbol."""

        def is_surplus(code: str) -> bool:
            if _kind(code) in map(_kind, self.codes):
                return True
            is_dangerous = _BREAKS_A_PROGRAM.match(code) or (code[0] == "%" and "%1" in self.codes)
            is_text = may_be_text(code, closed_in(text)) and "<" in self.masked
            return bool(strict and is_dangerous and not is_text)

        return [(a, b) for a, b in find_codes(text, self._protect) if is_surplus(text[a:b])]

    def _apart(self, code: str, before: str, after: str) -> str:
        """The code, with a space on each side where it would otherwise run into a word."""
        if code[0] == "<":
            return code
        left, right = re.search(r"[^ <>]{0,20}$", before[-20:]), re.match(r"[^ <]{0,20}", after)
        word, rest = left[0] if left else "", right[0] if right else ""
        if not (word or rest) or f"{word[-1:]}{code}{rest[:1]}" in self._source:
            return code
        for start, end in (("", ""), ("", " "), (" ", ""), (" ", " ")):
            spans = find_codes(f"{word}{start}{code}{end}{rest}", self._protect)
            if (len(word + start), len(word + start + code)) in spans:
                return start + code + end
        return code

    def _place(self, number: int) -> tuple[float, str, str]:
        """Where a code stands, as a share of the text, and the space before and after it."""
        start, end = self.spans[number]
        lengths = [*map(len, self.codes)]
        share = (start - sum(lengths[:number])) / max(1, len(self._source) - sum(lengths))
        before, after = self._source.endswith(" ", 0, start), self._source.startswith(" ", end)
        return share, " " * before, " " * after

    def _insert(self, number: int, texts: list[str], order: list[int]) -> None:
        """At the end of the word that is as far through the output as it was through the source."""
        share, before, after = self._place(number)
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

    def _around_lone_tags(self, order: list[int]) -> list[int]:
        """A tag whose partner is in another sentence must have the same tags before it.

        Where that fails, all tags take the source's order.
        """
        pairs = self._pairs()
        paired = {*pairs, *pairs.values()}
        tags = [number for number in order if paired_tag_of(self.codes[number])]

        def lone_with_depths(numbers: list[int]) -> list[tuple[int, int]]:
            depths = accumulate((n in pairs) - (n in paired and n not in pairs) for n in numbers)
            return [(n, depth) for n, depth in zip(numbers, depths, strict=True) if n not in paired]

        if lone_with_depths(tags) == lone_with_depths(sorted(tags)):
            return order
        in_order = dict(zip(tags, sorted(tags), strict=True))
        return [in_order.get(number, number) for number in order]

    def _in_order(self, order: Sequence[int]) -> list[int]:
        """`%s` and `%d` must keep their order, or the program would fill them wrongly."""
        positional = {n for n in order if _IN_ORDER.fullmatch(self.codes[n])}
        next_in_order = iter(sorted(positional))
        return [next(next_in_order) if number in positional else number for number in order]
