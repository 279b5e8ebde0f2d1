"""Which directions a file holds, by the languages that it states itself."""

import json
from itertools import permutations

import pytest

from nmt.corpus.formats import tsv
from nmt.corpus.formats.units import Request, UnstatedLanguageError
from nmt.corpus.holding import holds
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.errors import UserError
from nmt.settings.corpora import Reading
from tests.corpus.samples import SAMPLES, parquet, tmx, workbook, xliff1

UNIT = "<trans-unit><source>A dog</source><target>Ein Hund</target></trans-unit>"
FORMATS = ["tsv", "csv", "xlsx", "jsonl", "parquet"]


def held(path, source="en", target="de", **how):
    return holds(Source.at(path), Request(source, target, Reading(**how)))


def po(language):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "A dog"\nmsgstr "Ein Hund"\n'


@pytest.fixture
def table(write):
    def table(suffix, headings, *rows):
        headings = headings.split()
        rows = rows or [[f"Some {word} text" for word in headings]]
        records = [dict(zip(headings, row, strict=True)) for row in rows]
        content = {
            "tsv": lambda: "\n".join(map("\t".join, [headings, *rows])),
            "csv": lambda: "\n".join(map(",".join, [headings, *rows])),
            "xlsx": lambda: workbook(Sheet=[headings, *rows]),
            "jsonl": lambda: "\n".join(map(json.dumps, records)),
            "parquet": lambda: parquet(records),
            "tmx": lambda: tmx(*records),
        }
        return write(f"table.{suffix}", content[suffix]())

    return table


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_holds_its_own_languages_and_no_others(write, name):
    path = write(name, SAMPLES[name])
    for source, target in permutations(["en", "de", "fr", "es", "id", None], 2):
        assert held(path, source, target) == ({source, target} <= {"en", "de", None})


@pytest.mark.parametrize("suffix", [*FORMATS, "tmx"])
def test_a_direction_needs_both_languages_in_one_unit(table, suffix):
    path = table(
        suffix, "es quy cni", ["Un perro", "Huk allqu", ""], ["Un gato", "", "Aparo mishi"]
    )
    found = {pair for pair in permutations(["es", "quy", "cni", "gn"], 2) if held(path, *pair)}
    assert found == {("es", "quy"), ("quy", "es"), ("es", "cni"), ("cni", "es")}


@pytest.mark.parametrize("suffix", [*FORMATS, "tmx"])
@pytest.mark.parametrize(
    ("stated", "wanted", "expected"),
    [
        ("pt-BR", "pt", True),
        ("pt-BR", "pt-PT", False),
        ("pt", "pt-BR", False),
        ("pt pt-BR", "pt-BR", True),
        ("pt pt-BR", "pt-PT", False),
        ("pt", "por_Latn", True),
        ("zh", "zh-Hant", False),
        ("zh-TW", "zh-Hant", True),
        ("mt", "mt", True),
        ("mt", "de", False),
        ("id", "id", True),
        ("id", "de", False),
        ("de fr source", "es", False),
    ],
)
def test_variants_and_codes_that_are_also_words(table, suffix, stated, wanted, expected):
    path = table(suffix, f"en {stated}")
    assert held(path, "en", wanted) == held(path, wanted, "en") == expected


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_column_of_ids_is_not_indonesian(table, suffix):
    path = table(suffix, "id en de", ["doc-1", "A dog", "Ein Hund"])
    assert held(path)
    assert not held(path, "en", "id")
    assert not held(path, "id", None)
    rows = [["A dog", "Ein Hund", ""]] * 200 + [["A cat", "", "Seekor kucing"]]
    assert held(table(suffix, "en de id", *rows), "en", "id")
    with pytest.raises(UnstatedLanguageError, match="`id` that may not be id"):
        held(table(suffix, "id en de", ["menu.open", "Open", "Öffnen"]), "en", "id")


@pytest.mark.parametrize("suffix", FORMATS)
def test_rows_may_state_their_languages(table, suffix):
    rows = [["en", "de", "A dog", "Ein Hund"], ["en", "pt", "A dog", "Um cão"]]
    path = table(suffix, "src_lang tgt_lang source target", *rows)
    assert [held(path, "en", x) for x in ("de", "pt", "pt-BR", "fr")] == [True, True, False, False]
    assert held(path, columns={"source": "source", "target": "target"})
    path = table(suffix, "src_lang tgt_lang source target", *rows, ["en", "", "A cat", "Un gato"])
    with pytest.raises(UnstatedLanguageError):
        held(path, "en", "fr")


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    ("headings", "how"),
    [
        ("source target", {}),
        ("id src tgt", {}),
        ("en translation", {}),
        ("id en translation", {}),
        ("source de", {}),
        ("source target tgt_lang", {}),
        ("en de", {"columns": {"source": 1, "target": 2}}),
        ("en de", {"columns": {"source": "en", "target": "de"}}),
    ],
)
def test_a_table_must_state_its_languages(table, suffix, headings, how):
    path = table(suffix, headings)
    for direction in [("en", "de"), ("en", "fr"), ("es", "fr")]:
        with pytest.raises(UnstatedLanguageError, match=r"table\..*`languages: .*\{target\}"):
            held(path, *direction, **how)


@pytest.mark.parametrize(
    ("name", "content", "direction"),
    [
        ("a.tsv", "A dog\tEin Hund\n", ("en", "de")),
        ("a.tsv", "Yes\tJa\nA dog\tEin Hund\n", ("en", "de")),
        ("a.tsv", "Hi\tHallo\nA dog\tEin Hund\n", ("hi", None)),
        ("a.tsv", "en\tref\tmt\nA dog\tEin Hund\tDer Hund\n", ("en", "mt")),
        ("a.txt", "A dog\n", ("en", None)),
        ("a.sgm", '<refset trglang="any"><seg id="1">A dog</seg></refset>', (None, "en")),
        ("a.po", po(""), ("en", "de")),
        ("a.xlf", xliff1(UNIT, 'source-language="en"'), ("en", "de")),
        ("a.xlf", xliff1(UNIT, 'target-language="de"'), ("en", "de")),
    ],
)
def test_other_files_must_state_their_languages(write, name, content, direction):
    with pytest.raises(UnstatedLanguageError, match=name):
        held(write(name, content), *direction)


def test_catalogues_and_sgml(write):
    assert held(write("a.po", po("de")), "en-US", "de")
    assert not held(write("a.po", po("en")), "de", "en")
    assert held(write("a.po", po("sr@latin")), "en", "sr-Latn")
    assert not held(write("a.po", po("sr@latin")), "en", "sr-Cyrl")
    path = write("a.sgm", '<srcset srclang="en"><seg id="1">A dog</seg></srcset>')
    assert [held(path, language, None) for language in ("en", "de")] == [True, False]


def test_each_sheet_states_its_own_languages(write):
    sheets = {
        "Notes": [["Made in March"]],
        "One": [["A title"], ["en", "de"], ["A dog", "Ein Hund"]],
        "Two": [["en", "fr"], ["A dog", "Un chien"]],
    }
    path = write("a.xlsx", workbook(**sheets))
    assert [held(path, "en", x) for x in ("de", "fr", "es")] == [True, True, False]
    assert not held(path, sheet="Two")
    path = write("a.xlsx", workbook(**sheets, Three=[["source", "target"], ["A cat", "Un gato"]]))
    with pytest.raises(UnstatedLanguageError, match="sheet Three"):
        held(path)


@pytest.mark.parametrize(
    ("name", "content", "how", "message"),
    [
        ("a.tsv", "", {}, "is empty"),
        ("a.tsv", b"en\tfr\nA summer\tUn \xe9t\xe9\n", {}, "UTF-8"),
        ("a.tsv", "en\tde-AT\tde-CH\nA dog\tEin Hund\tEin Hund\n", {}, "all fit"),
        ("a.tsv", SAMPLES["a.tsv"], {"columns": {"weight": "w"}}, "found no columns"),
        ("a.tmx", tmx({"en": "A dog", "fr": "Un chien"})[:-4], {}, "not well-formed"),
        ("a.jsonl", '{"en": "a", "fr": "b"}\n' * 200 + '{"en": "a", "de": "b"}', {}, "line 201"),
    ],
    ids=["empty", "encoding", "ambiguous", "weight", "damaged", "late key"],
)
def test_other_faults_are_errors(write, name, content, how, message):
    with pytest.raises(UserError, match=message):
        held(write(name, content), **how)


@pytest.mark.parametrize(
    ("row", "target"), [("A dog\tEin Hund", "de"), ('A "dog"\tEin Hund', "fr")]
)
def test_only_the_top_of_a_table_is_read(write, monkeypatch, row, target):
    numbers, raw_lines = [], tsv.raw_lines

    def counted(*arguments):
        for number, line in enumerate(raw_lines(*arguments)):
            numbers.append(number)
            yield line

    monkeypatch.setattr(tsv, "raw_lines", counted)
    path = write("a.tsv", f"en\tde\n{row}\n" + "A cat\tEine Katze\n" * 5000)
    assert held(path, "en", target) == (target == "de")
    assert max(numbers) <= tsv.SAMPLE


def test_reading_only_what_is_stated_leaves_out_a_vaguer_language(write):
    path = write("a.tmx", tmx({"en": "A dog", "pt": "Um cão"}, {"en": "A bus", "pt-BR": "Ônibus"}))
    reader = CorpusReader([[Source.at(path)]], Request("en", "pt-BR", stated_only=True))
    assert [unit.source for unit in reader] == ["A bus"]
