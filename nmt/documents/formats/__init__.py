"""A module for each format of documents, and the choice among them by a file's suffix."""

from importlib import import_module
from pathlib import PurePath

from nmt.corpus.lines import MAX_LINE
from nmt.direction import Direction
from nmt.documents.document import Document
from nmt.documents.files import COMPRESSION, File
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


def suffix_of(name: str) -> str:
    """In small letters, and without that of any compression."""
    return PurePath(COMPRESSION.sub("", name)).suffix.lower()


def output_suffix(name: str) -> str:
    """That of a file's translation: a template that has been filled is a catalogue."""
    return ".po" if suffix_of(name) == ".pot" else suffix_of(name)


def check_supported(name: str) -> None:
    if suffix_of(name) not in FORMATS:
        raise UserError(
            f"{name} is in no format that nmt can write back. Save it as one of these, or give it "
            f"the suffix of its format: {', '.join(FORMATS)}."
        )


def extract(file: File, direction: Direction | None = None) -> Document:
    check_supported(file.name)
    module, _, name = FORMATS[suffix_of(file.name)].partition(":")
    document: Document = getattr(import_module(f"{__name__}.{module}"), name)(file, direction)
    document.check_lengths(MAX_LINE)
    return document
