"""Running text, as sentences and back."""

from collections.abc import Sequence

from sentencex import segment

from nmt.languages import base_language

_WITHOUT_SPACES = ("zh", "yue", "ja")


def split_sentences(paragraph: str, language: str) -> list[str]:
    return [
        sentence.strip()
        for sentence in segment(base_language(language), paragraph)
        if sentence.strip()
    ]


def spaced_like(line: str, text: str) -> str:
    """`text`, inside the white space that `line` starts and ends with."""
    indent = len(line) - len(line.lstrip())
    return line[:indent] + text + line[indent + len(line.strip()) :]


def join_sentences(sentences: Sequence[str], language: str) -> str:
    return ("" if base_language(language) in _WITHOUT_SPACES else " ").join(sentences)
