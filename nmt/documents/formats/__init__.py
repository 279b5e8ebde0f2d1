"""A module for each format of documents, and the choice among them by a file's suffix."""

import re
from importlib import import_module

from nmt.corpus.lines import MAX_LINE
from nmt.direction import Direction
from nmt.documents.document import Document
from nmt.documents.files import File, suffix_of
from nmt.errors import UserError

# Each suffix's module and class, which is imported when it is needed.
FORMATS = {
    **dict.fromkeys((".po", ".pot"), "po:Catalogue"),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), "xliff:Xliff"),
    ".srt": "subtitles:SubRip",
    ".vtt": "subtitles:WebVtt",
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html:Html"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown:Markdown"),
    ".docx": "docx:Docx",
    **dict.fromkeys((".txt", ".text"), "text:PlainText"),
}
BILINGUAL = (FORMATS[".po"], FORMATS[".xlf"])


def output_name(name: str) -> str:
    """The name of a file's translation. It is the same, except that a `.pot` becomes a `.po`."""
    is_template = suffix_of(name) == ".pot"
    return re.sub(r"(?i)\.pot(?=(\.\w+)?\Z)", ".po", name) if is_template else name


def check_supported(name: str) -> None:
    if suffix_of(name) not in FORMATS:
        raise UserError(
            f"{name} is in no format that nmt can write back. Convert or rename it to one of "
            f"these: {', '.join(FORMATS)}."
        )


def extract(file: File, direction: Direction | None = None) -> Document:
    """Parse a file in the format that its suffix names, or raise `UserError`."""
    check_supported(file.name)
    module, _, name = FORMATS[suffix_of(file.name)].partition(":")
    document: Document = getattr(import_module(f"{__name__}.{module}"), name)(file, direction)
    document.check_lengths(MAX_LINE)
    return document
