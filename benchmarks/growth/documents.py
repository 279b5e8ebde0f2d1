"""Extracting and merging a document, and one ten times as long. The model's time is left out."""

import io
import time
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from nmt.documents.files import File
from nmt.documents.translating import translate_document

_SHORT = 500  # paragraphs, entries or cues
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"


class _Output(NamedTuple):
    text: str
    confidence: float | None = None
    flags: tuple[str, ...] = ()


class _Shouting:
    languages = "en", "de"

    def translate_segments(self, texts: Iterable[str]) -> list[_Output]:
        return [_Output(text.replace("dog", "DOG")) for text in texts]


def _docx(paragraphs: str) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        part = f'<Override PartName="/word/document.xml" ContentType="{_WORD}"/>'
        archive.writestr("[Content_Types].xml", f"<Types>{part}</Types>")
        body = f'<document xmlns="urn:word"><body>{paragraphs}</body></document>'
        archive.writestr("word/document.xml", body)
    return packed.getvalue()


# By suffix: the part that is repeated with its number, and what makes a file of the parts.
_FORMATS: dict[str, tuple[str, Callable[[str], bytes]]] = {
    "po": ('#: a.c:1\nmsgid "The dog {} runs."\nmsgstr ""\n\n', str.encode),
    "xlf": (
        '<trans-unit><source>The <g id="1">dog</g> {} runs.</source></trans-unit>\n',
        lambda units: f"<xliff><file><body>{units}</body></file></xliff>".encode(),
    ),
    "srt": ("{0}\n00:00:01,000 --> 00:00:02,000\nthe <i>dog</i> {0} runs\n\n", str.encode),
    "html": ('<p>The <a href="a" title="A dog">dog</a> {} runs.</p>\n', str.encode),
    "md": ("The [dog](a) {} *runs*.\n\n", str.encode),
    "docx": (
        "<p><r><t>The {} </t></r><r><rPr><b/></rPr><t>dog</t></r><r><t> runs.</t></r></p>",
        _docx,
    ),
    "txt": ("The dog {} runs\nto its home.\n\n", str.encode),
}


def measure(folder: Path) -> dict[str, float]:
    figures = {}
    for suffix, (part, packed) in _FORMATS.items():
        short, long = (
            _seconds(File(f"a.{suffix}", packed("".join(map(part.format, range(count))))))
            for count in (_SHORT, 10 * _SHORT)
        )
        figures[f"{suffix}, seconds for {10 * _SHORT:,} parts"] = long
        figures[f"{suffix}, times as long as for {_SHORT}"] = long / short
    return figures


def _seconds(file: File) -> float:
    """The least of three attempts, since the first imports the format's libraries."""
    times = []
    for _ in range(3):
        began = time.process_time()
        translate_document(file, _Shouting())
        times.append(time.process_time() - began)
    return min(times)
