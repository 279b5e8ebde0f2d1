"""The document formats, one module each. A file's suffix selects its format.

To add a format, subclass `Document` in a new module, and add its suffixes to `FORMATS` here and to
`DOCUMENT_SUFFIXES` in `nmt/settings/pairing.py`. The docstring of `Document` has a complete
example. The property tests cover a format once it has an entry in `GENERATORS` in
`tests/documents/generated.py` and in `_READERS` in `tests/documents/readings.py`.
"""

import re
from pkgutil import resolve_name

from nmt.corpus.lines import MAX_LINE
from nmt.direction import Direction
from nmt.documents.document import Document
from nmt.documents.files import File, suffix_of
from nmt.errors import UserError

# Maps a suffix to `module:Class` in this package. A module is imported on first use.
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
# The formats that store a source text together with its translation.
BILINGUAL = (FORMATS[".po"], FORMATS[".xlf"])


def output_name(name: str) -> str:
    """The file name for the translation of `name`: the same, except that `.pot` becomes `.po`."""
    is_template = suffix_of(name) == ".pot"
    return re.sub(r"(?i)\.pot(?=(\.\w+)?\Z)", ".po", name) if is_template else name


def check_supported(name: str) -> None:
    if suffix_of(name) not in FORMATS:
        raise UserError(
            f"{name} is not in a document format that nmt can translate. Convert or rename it to "
            f"one of these: {', '.join(FORMATS)}."
        )


def extract(file: File, direction: Direction | None = None) -> Document:
    """Parse a file in the format that its suffix names, or raise `UserError`."""
    check_supported(file.name)
    document_class = resolve_name(f"{__name__}.{FORMATS[suffix_of(file.name)]}")
    document: Document = document_class(file, direction)
    document.check_lengths(MAX_LINE)
    return document
