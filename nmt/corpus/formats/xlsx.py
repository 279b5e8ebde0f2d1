"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from nmt.corpus.formats.headings import Formatted, is_language
from nmt.corpus.formats.tables import (
    SAMPLE,
    Dialect,
    Numbered,
    check_header,
    filled,
    find_header,
    read_table,
)
from nmt.corpus.formats.units import MissingLanguageError, Request, Unit, UnstatedLanguageError
from nmt.corpus.opening import Source
from nmt.errors import ReadingError, UserError, listing
from nmt.languages import fitting


def read(source: Source, request: Request) -> Iterator[Unit]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and other unused parts
    with source.as_file(".xlsx") as path:
        try:
            for sheet in _sheets(source, path, request):
                name = f"{source}, sheet {sheet.title}"
                yield from read_table(name, _rows(sheet), request, Dialect(place="row"))
        except UserError:
            raise
        except Exception as error:  # openpyxl raises arbitrary exceptions on a damaged file
            raise UserError(
                f"{source} is not a valid XLSX workbook ({error}). Open it in a spreadsheet "
                "program, and save it as .xlsx without a password."
            ) from None


def _sheets(source: Source, path: Path, request: Request) -> list[Any]:
    with zipfile.ZipFile(path) as parts:
        source.check_expansion(
            path.stat().st_size, sum(part.file_size for part in parts.infolist())
        )
    sheets = openpyxl.load_workbook(path, read_only=True, data_only=True).worksheets
    titles = listing(sheet.title for sheet in sheets)
    if wanted := request.how.sheet:
        if chosen := [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]:
            return chosen
        raise UserError(f"{source} has no sheet {wanted}. It has: {titles}.")

    visible = (sheet for sheet in sheets if sheet.sheet_state == "visible")
    # Skip sheets named after another language, even if their headings are just Source and Target.
    wanted_languages = [*filter(None, (request.source, request.target))]
    visible = (
        s
        for s in visible
        if len(sheets) == 1
        or not is_language(s.title)
        or any(fitting(w, [s.title]) for w in wanted_languages)
    )
    samples = {s: sample for s in visible if (sample := list(islice(filled(_rows(s)), SAMPLE)))}
    chosen = [
        s for s in samples if find_header(samples[s], request, f"{source}, sheet {s.title}", "row")
    ]
    chosen = list(samples) if len(samples) == 1 else chosen
    if request.stated_only and len(sheets) > 1:
        chosen = _sheets_with_languages(source, samples, chosen, request)
    if not chosen and (samples or len(sheets) > 1):
        raise ReadingError(
            f"No sheet of {source} has the languages in a header.",
            f"Set `sheet` to one of: {titles}.",
        )
    if len(sheets) > 1:
        request.report.notes.append(
            f"{source}: read {listing(s.title for s in chosen)} of the sheets {titles}."
        )
    return chosen


def _sheets_with_languages(
    source: Source, samples: dict[Any, list[Numbered]], chosen: list[Any], request: Request
) -> list[Any]:
    """The sheets whose headers name the requested languages.

    `chosen` are the sheets that would be read without `stated_only`. If one of them names no
    languages, that is an error. Any other such sheet is skipped, since it may hold notes.
    """
    stating, unstated = [], 0
    for sheet, sample in samples.items():
        try:
            check_header(f"{source}, sheet {sheet.title}", sample, request, "row")
            stating.append(sheet)
        except MissingLanguageError:
            continue
        except UnstatedLanguageError:
            if sheet in chosen:
                raise
            unstated += 1
    if samples and unstated == len(samples):
        raise UnstatedLanguageError(source)
    if not stating:
        raise MissingLanguageError(f"No sheet of {source} has the languages in a header.")
    return stating


def _rows(sheet: Any) -> Iterator[Numbered]:
    sheet.reset_dimensions()  # some programs record wrong dimensions
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = ["" if cell.data_type == "e" else _shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _shown(cell: Any) -> str:
    """The cell's value as text, marked as `Formatted` if its number format shows something else."""
    value = cell.value
    if not (text := _as_text(value)) or cell.number_format in ("General", "@"):
        return text
    pattern = cell.number_format.replace("\\", "").lower()
    match value:
        case str() | bool():
            is_plain = not re.search('"[^;]*@|@[^;]*"', pattern)
        case datetime.datetime():
            is_plain = value.time() == datetime.time() and pattern.startswith("yyyy-mm-dd")
        case _:
            is_plain = pattern == "general" or (pattern == "0" and text.lstrip("-").isdecimal())
    return text if is_plain else Formatted(text)


def _as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"
        case datetime.datetime() if value.time() == datetime.time():
            return str(value.date())
    # Excel escapes an emoji as two surrogates, which the round trip through UTF-16 recombines.
    return unescape(str(value)).encode("utf-16", "surrogatepass").decode("utf-16")
