"""Masking inline codes such as `<b>`, `%s` and `{name}`, and restoring them in a translation.

Masking replaces a sentence's n-th code with the n-th of `SYMBOLS`. A symbol is a private-use
character, which `Codec` encodes as a reserved id, so a model only has to copy it to the right
place.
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

# Format specifiers that are filled by position, such as `%s` and `{}`.
_POSITIONAL = re.compile(r"%[^$(%{<]*[a-zA-Z@]|\{([:!].*)?\}")
_UNSPACED = "\u0e00"  # Thai, and the later scripts, may put no spaces between words
_ICU_HEAD = re.compile(ICU_HEAD)
# Codes that would break markup or a format string if a translation added them.
_BREAKS_A_PROGRAM = re.compile(r"<|[$%#@]?\{|%(?!\d+$)")


class TooManyCodes(UserError):
    """A line has more than `MAX_CODES` inline codes."""


def without_codes(text: str) -> str:
    """The text with its inline codes removed. Words in angle brackets, such as `<empty>`, stay."""
    if not (spans := find_codes(text)):
        return text
    closed = closed_in(text)
    words = replace_spans(text, spans, lambda code: code if may_be_text(code, closed) else " ")
    return single_spaced(words)


def replace_spans(text: str, spans: Sequence[Span], new: Callable[[str], str]) -> str:
    """Replace each span of `text` with `new(the span's text)`. The spans must be in order."""
    parts, passed = list[str](), 0
    for start, end in spans:
        parts += text[passed:start], new(text[start:end])
        passed = end
    return "".join(parts) + text[passed:]


def _kind(code: str) -> str:
    """The part of a code that identifies it in a translation.

    Translators may change a tag's attributes and an ICU frame's branches, so those are left out.
    """
    if tag := tag_of(code):
        return f"<{'/' * tag.closes}{tag.name}"
    return head[0] if (head := _ICU_HEAD.match(code)) else code


class Codes:
    """The inline codes of one source sentence, numbered in their order in the source.

    `protect` lists regular expressions for further codes. `is_text` is called with each code that
    is found, and returns True if it should be left as ordinary text.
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
        """The source with a symbol for each code. If there are more codes than symbols, the rest
        are removed here, and `restore` inserts them by their position."""
        if self.codes:
            masked = replace_spans(source, self.spans, lambda _: next(symbols, ""))
            self.masked = single_spaced(masked)

    def mask(self, text: str) -> str:
        """Replace the codes in a translation with the symbols that they have in the source."""
        if not (spans := find_codes(text, self._protect)):
            return text
        free = dict(enumerate(self.codes))
        positional = [
            n for n, code in free.items() if code[0] == "%" and _POSITIONAL.fullmatch(code)
        ]
        kinds = [*map(_kind, self.codes)]

        def symbol(code: str) -> str:
            """The symbol of the source's code that corresponds to `code`.

            A code that the source lacks is left as it is, since `<Eingabe>` or `%5` may be text.
            """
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
        """The source and `target`, both masked for training.

        A code that the target lacks is left unmasked in the source. Otherwise the pair would teach
        the model to drop a symbol.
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
        """Replace each symbol with its code, without any check or repair."""
        return text.translate(dict(zip(map(ord, SYMBOLS), self.codes, strict=False)))

    def restore(self, output: str, strict: bool = False) -> tuple[str, int]:
        """Unmask and repair a translation. Return its text and the number of repairs.

        The repairs ensure that each code of the source appears exactly once, that tags nest, and
        that positional specifiers such as `%s` keep their order. With `strict`, tags and format
        specifiers that the model has invented are removed.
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
        sound = self._positional_in_order(self._with_lone_tags_in_order(self._nested(order)))
        repairs += sound != order
        joined = texts[0]
        for number, text in zip(sound, texts[1:], strict=True):
            joined += self._spaced(self.codes[number], joined, text) + text
        return single_spaced(joined), repairs

    def _tag_pairs(self) -> dict[int, int]:
        """Map the number of each opening tag to that of its closing tag, if the source has one."""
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
        """The spans of the codes to remove from `text`, which the model wrote out, not as symbols.

        A code is removed if it duplicates one of the source's. With `strict`, so is an invented one
        that would break markup or a format string.
        """

        def is_surplus(code: str) -> bool:
            if _kind(code) in map(_kind, self.codes):
                return True
            is_dangerous = _BREAKS_A_PROGRAM.match(code) or (code[0] == "%" and "%1" in self.codes)
            is_text = may_be_text(code, closed_in(text)) and "<" in self.masked
            return bool(strict and is_dangerous and not is_text)

        return [(a, b) for a, b in find_codes(text, self._protect) if is_surplus(text[a:b])]

    def _spaced(self, code: str, before: str, after: str) -> str:
        """The code, with a space on each side where it would otherwise merge with adjacent text."""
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

    def _relative_position(self, number: int) -> tuple[float, str, str]:
        """A code's position in the source from 0 to 1, and any space before and after it."""
        start, end = self.spans[number]
        lengths = [*map(len, self.codes)]
        share = (start - sum(lengths[:number])) / max(1, len(self._source) - sum(lengths))
        before, after = self._source.endswith(" ", 0, start), self._source.startswith(" ", end)
        return share, " " * before, " " * after

    def _insert(self, number: int, texts: list[str], order: list[int]) -> None:
        """Insert a lost code at the word boundary nearest to its relative position in the source.

        `texts` and `order` are changed in place. Code `order[i]` stands between `texts[i]` and
        `texts[i + 1]`.
        """
        share, before, after = self._relative_position(number)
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
        """Permute the paired tags among their positions so that they nest properly."""
        closing = self._tag_pairs()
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

    def _with_lone_tags_in_order(self, order: list[int]) -> list[int]:
        """Keep the order and nesting depth of each tag whose partner is in another sentence.

        If the translation changed either, all tags are put back into the source's order.
        """
        pairs = self._tag_pairs()
        paired = {*pairs, *pairs.values()}
        tags = [number for number in order if paired_tag_of(self.codes[number])]

        def lone_with_depths(numbers: list[int]) -> list[tuple[int, int]]:
            depths = accumulate((n in pairs) - (n in paired and n not in pairs) for n in numbers)
            return [(n, depth) for n, depth in zip(numbers, depths, strict=True) if n not in paired]

        if lone_with_depths(tags) == lone_with_depths(sorted(tags)):
            return order
        in_order = dict(zip(tags, sorted(tags), strict=True))
        return [in_order.get(number, number) for number in order]

    def _positional_in_order(self, order: Sequence[int]) -> list[int]:
        """Restore the source's order of specifiers such as `%s`, which are filled by position."""
        positional = {n for n in order if _POSITIONAL.fullmatch(self.codes[n])}
        next_in_order = iter(sorted(positional))
        return [next(next_in_order) if number in positional else number for number in order]
