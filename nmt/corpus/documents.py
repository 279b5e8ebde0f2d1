"""Detecting that a file given as a parallel corpus is an unaligned document, such as a DOCX."""

from nmt.corpus.formats.units import Request
from nmt.corpus.opening import Source
from nmt.errors import ReadingError

_BINARY = {
    **dict.fromkeys(("docx", "docm", "doc"), "a Word document"),
    **dict.fromkeys(("pptx", "ppt", "odp"), "a presentation"),
    "odt": "an OpenDocument text",
    "pdf": "a PDF document",
    "epub": "an e-book",
    "idml": "an InDesign document",
}
_TEXTUAL = {
    **dict.fromkeys(("html", "htm", "xhtml"), "an HTML document"),
    **dict.fromkeys(("md", "markdown", "mdx"), "a Markdown document"),
    **dict.fromkeys(("srt", "vtt", "ass", "ssa", "sbv", "ttml"), "a subtitle file"),
    "rtf": "an RTF document",
}


_ALIGN = (
    "To train on it, give it and its translation as `source` and `target`, with `align: true`. "
    "Or run `nmt align` on the two, which writes their sentence pairs as TMX or a table."
)


def check_is_no_document(source: Source, request: Request, is_alone: bool) -> None:
    """Raise if the file is an unaligned document, such as a DOCX, judging by its suffix.

    `is_alone` is true if this one file must provide both the source and the target. Otherwise a
    text-based document, such as HTML, gets only a warning, because the user may have aligned it
    with its translation line by line.
    """
    suffix = source.suffix
    # A suffix can be a language code: `train.srt` may be text in Sauri.
    if request.how.format or suffix in (request.source, request.target):
        return
    if kind := _BINARY.get(suffix) or (is_alone and _TEXTUAL.get(suffix)):
        raise ReadingError(f"{source} is {kind}, and a corpus needs aligned sentences.", _ALIGN)
    if suffix in _TEXTUAL and not request.is_output:
        request.report.notes.append(
            f"Warning: {source} is {_TEXTUAL[suffix]}, and is read line by line with its markup. "
            f"{_ALIGN} If it does have a sentence on each line, set `format: text`."
        )
