"""Reading the sentences of a document as plain text, for alignment."""

import re

from nmt.corpus.formats.units import Request
from nmt.corpus.lines import normalize, read_lines
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.documents.codes import Piece, Role
from nmt.documents.files import MAX_BYTES, File
from nmt.documents.formats import FORMATS, extract, suffix_of
from nmt.documents.tags import has_letters
from nmt.errors import UserError
from nmt.settings.corpora import Reading
from nmt.text.sentences import split_sentences

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\ufffe\uffff]")
_ELEMENT = re.compile(r"<[^<>]*>|!\[.*", re.DOTALL)


def read_sentences(source: Source, language: str, encoding: str | None = None) -> list[str]:
    """Read a file in any document format, and split its text into sentences."""
    paragraphs = (normalize(_CONTROL.sub("", p)) for p in _paragraphs(source, language, encoding))
    return [sentence for text in paragraphs for sentence in split_sentences(text, language)]


def read_presplit(source: Source, encoding: str | None = None) -> list[str]:
    """Read a text with one sentence on each line. Blank lines are kept, so line numbers hold."""
    if source.suffix == "docx" or source.implied_format in ("po", "xliff"):
        raise UserError(f"{source} does not have a sentence on each line. Leave --presplit out.")
    return [_CONTROL.sub("", line) for line in read_lines(source, encoding)]


def _paragraphs(source: Source, language: str, encoding: str | None) -> list[str]:
    if suffix_of(str(source)) not in FORMATS:
        raise UserError(
            f"{source} is in no format that nmt can align. Give it the suffix of its format, or "
            f"save it as one of these: {', '.join(FORMATS)}. For a text with a sentence on each "
            "line, `nmt align` has --presplit."
        )
    if source.implied_format in ("po", "xliff"):
        # Read PO and XLIFF as a corpus, since `extract` gives only their untranslated messages.
        units = CorpusReader([[source]], Request(language, None, Reading()))
        return [unit.source for unit in units if has_letters(unit.source)]
    with source.open() as stream:
        file = File(str(source), stream.read(MAX_BYTES + 1), encoding)
    file.check_size(len(file.data))
    return ["".join(map(_visible, segment.body)) for segment in extract(file).segments]


def _visible(piece: Piece) -> str:
    """The text that a reader sees of one piece of a segment.

    Markup is dropped, and a line break becomes a space. Untranslatable text that is a word of the
    sentence, such as a Markdown code span, is kept.
    """
    if isinstance(piece, str):
        return piece
    match piece.role, piece.markup:
        case Role.WORD, [str(text)] if not _ELEMENT.fullmatch(text):
            return text.strip("`")
    return " " * (piece.role is Role.BREAK)
