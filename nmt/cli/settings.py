"""`nmt settings`."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from nmt.driver.bundle import MANUAL

if TYPE_CHECKING:
    from nmt.settings.reference import Chapter, Setting, Table

_LINK = re.compile(r"\[([^]]+)\]\(([^)#\s]+\.md)[^)]*\)")
_INDENT = "    "


def settings(
    name: Annotated[
        str | None,
        Argument(
            help="A section or a setting, such as training, training.epochs or just epochs. "
            "[default: all]"
        ),
    ] = None,
) -> None:
    """Describe the configuration's settings and their defaults."""
    from nmt.settings.lookup import look_up
    from nmt.settings.reference import INTRODUCTION, Chapter, chapters

    lines = [] if name else [*_paragraphs(INTRODUCTION)]
    for entry in look_up(name) if name else chapters():
        lines += _chapter(entry) if isinstance(entry, Chapter) else _setting(entry)
    sys.stdout.buffer.write("\n".join(lines).encode(errors="replace"))
    sys.stdout.buffer.flush()  # so that a closed pipe is handled by typer, and not at exit


def _chapter(chapter: "Chapter") -> Iterator[str]:
    title = chapter.title.replace("`", "")
    yield from (title, "=" * len(title))
    yield from _paragraphs(chapter.description)
    if chapter.table:
        yield from _table(chapter.table)
    for setting in chapter.settings:
        yield from _setting(setting)


def _table(table: "Table") -> Iterator[str]:
    """Lay out each row of a table as a paragraph, since the cells are too long for columns."""
    (kind, meaning, *headings), *rows = table
    yield f"{kind} ({meaning.lower()}):"
    for name, description, *cells in rows:
        more = (f"{heading}: {cell}." for heading, cell in zip(headings, cells, strict=True))
        yield from _wrapped(" ".join([f"{name}:", description, *more]), "  ", _INDENT)
    yield ""


def _setting(setting: "Setting") -> Iterator[str]:
    default = "required" if setting.default == "required" else f"default: {setting.default}"
    yield f"{setting.path} ({default.replace('`', '')})"
    text = setting.help + (f" Choices: {setting.choices}." if setting.choices else "")
    text += " Changing this setting reruns nothing." * setting.is_operational
    yield from _paragraphs(text, _INDENT)


def _paragraphs(text: str, indent: str = "") -> Iterator[str]:
    """Wrap Markdown for a terminal. Each link becomes the path of a page of the manual."""
    for paragraph in text.split("\n\n"):
        yield from _wrapped(_LINK.sub(r"\1", paragraph), indent, indent)
        yield from (f"{indent}Manual: {MANUAL / page}" for _, page in _LINK.findall(paragraph))
        yield ""


def _wrapped(text: str, first_indent: str, indent: str) -> list[str]:
    return textwrap.wrap(
        " ".join(text.split()),
        min(100, max(40, shutil.get_terminal_size().columns)),
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
