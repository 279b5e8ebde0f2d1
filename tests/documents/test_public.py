"""Real documents, read back by independent parsers."""

import gzip
import re

import polib
import pytest

from tests.documents.readings import read
from tests.documents.translators import in_cyrillic, translated, unruly
from tests.documents.validators import check_catalogue, check_xliff

DOCUMENTS = [
    *("chapter.en.md", "chapter.de.md", "duck.html", "interview.vtt", "talk.en.srt"),
    *("textbox.docx", "unit_test_formatting.docx", "word_sample.docx", "word_tables.docx"),
]


def without_targets(xliff):
    return re.sub(rb"<target>.*?</target>", b"", xliff, flags=re.DOTALL)


def without_translations(data):
    catalogue = polib.pofile(data.decode())
    catalogue[:] = (entry for entry in catalogue if not entry.obsolete)
    for entry in catalogue:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    return str(catalogue).encode()


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document(public_data, name):
    data = (public_data / "documents" / name).read_bytes()
    assert translated(name, data, str) == data
    before = read(name, data)
    assert read(name, translated(name, data, unruly)).structure == before.structure
    if not name.endswith((".md", ".html")):  # whose code stays
        assert read(name, translated(name, data)).words == in_cyrillic(before.words)


def test_an_xliff_file(public_data):
    name, languages = "help.en-ja.xlf", ("en", "ja")
    data = (public_data / "documents" / name).read_bytes()
    assert translated(name, data, unruly, languages=languages) == data
    empty = without_targets(data)
    assert read(name, translated(name, empty, str, languages=languages)) == read(name, empty)
    check_xliff(result := translated(name, empty, unruly, languages=languages))
    assert result.count(b"mt-suggestion") == data.count(b"<target>")


def test_a_catalogue(public_data):
    data = gzip.decompress((public_data / "software/yast/bootloader.de.po.gz").read_bytes())
    assert read("a.po", translated("a.po", data, str)) == read("a.po", data)
    empty = without_translations(data)
    check_catalogue(result := translated("a.po", empty, str))
    assert read("a.po", result) == read("a.po", empty)
    assert not polib.pofile(result.decode()).untranslated_entries()
    assert read("a.po", translated("a.po", empty)).words == in_cyrillic(read("a.po", empty).words)
