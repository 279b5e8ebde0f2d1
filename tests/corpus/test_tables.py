import csv
import datetime
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.corpus.opening import Source
from nmt.corpus.outputs import read_outputs
from nmt.errors import UserError
from nmt.settings.corpora import Reading
from tests.corpus.samples import pairs, parquet, reader, workbook

TWO = [("one", "eins"), ("two", "zwei")]


@pytest.mark.parametrize(
    "header",
    [
        *("en,de", "EN,DE", "en-US,de-DE", "en_GB,de_AT", "eng,deu", "eng_Latn,ger", " en , de "),
        *("English,German", "english,Deutsch", "English (US),German (Germany)", "text_en,text_de"),
        *("Source (en),Target (de)", "source,target", "Source text,Translation", "src,tgt"),
        *("English text,German translation", "text,translation"),
        *(
            "Source Text (EN),Target Text (DE)",
            "English [en],German [de]",
            "English - US,German - DE",
        ),
        *("source_string,target_string", "Source,de-DE"),
    ],
)
def test_headings_as_people_write_them(write, header):
    assert pairs(write("a.csv", f"{header}\none,eins\ntwo,zwei\n")) == TWO


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffen;de\r\none;eins\r\n;\r\n\r\ntwo;zwei\r\n"),
        ("a.csv", "sep=;\nen;de\none;eins\ntwo;zwei"),
        ("a.csv", "My glossary\nExported,2024-01-01\n\nen,de\none,eins\ntwo,zwei"),
        ("a.csv", "My glossary,,\n,,\nen,de,\none,eins,\ntwo,zwei,"),
        ("a.csv", "My glossary\none;eins\ntwo;zwei"),
        ("a.csv", 'id, de, German comment, en\n1, "eins", x, one\n2, zwei,, two'),
        ("a.csv", "en,de,note\none,eins\ntwo,zwei,checked"),
        ("a.csv", "en,de\none,eins\nen,de\ntwo,zwei"),
        ("a.csv", "en\tde\none\teins\ntwo\tzwei"),
        ("a.csv", "en,de\rone,eins\rtwo,zwei\r"),
        ("a.csv", "Project:,A\nClient:,B\nDate:,C\nBy:,D\nGerman,English\neins,one\nzwei,two"),
        ("a.csv", "Source,Target,MT,Reference\none,eins,x,a.c\ntwo,zwei,y,b.c"),
        ("a.csv", "src_lang,tgt_lang,src,tgt\nen,de,one,eins\nen,fr,one,un\nen,de-DE,two,zwei"),
        (
            "a.xlsx",
            workbook(
                German=[("Source", "Target"), *TWO], French=[("Source", "Target"), ("a", "b")]
            ),
        ),
        ("a.tsv", "en;de\none;eins\ntwo;zwei"),
        ("a.tsv", "de\ten\neins\tone\t\n\nzwei\ttwo\nuntranslated\t\n"),
        ("a.tsv", '"en"\t"de"\n"one"\t"eins"\n"two"\t"zwei"\n'),
        ("a.txt", "one\teins\tCC-BY #1\r\ntwo\tzwei\tCC-BY #2\r\n"),
        ("a.json", json.dumps([{"en": s, "de": t} for s, t in TWO], indent=1)),
        ("a.json", "\n".join(json.dumps({"translation": {"en": s, "deu": t}}) for s, t in TWO)),
        ("a.jsonl", '{"en":"one","de":"eins"}\n{"en":"x","de":null}\n{"en":"two","de":["zwei"]}'),
        ("a.parquet", parquet([{"source": s, "target": t} for s, t in TWO])),
        ("a.xlsx", workbook(S=[["Title"], [], [None, "de", "en"], *((1, t, s) for s, t in TWO)])),
        (
            "a.xlsx",
            workbook(Notes=[["Read me"]], A=[("en", "de"), TWO[0]], B=[("en", "de"), TWO[1]]),
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_tables_as_people_save_them(write, name, content):
    assert pairs(write(name, content)) == TWO


@pytest.mark.parametrize(
    "rows",
    [
        [('"Stop', "Halt"), ("Go", "Los"), ('now"', "jetzt")],
        [("a", '"b'), ("c", 'd"'), ("e", "f")],
        [('"Yes."', '"Ja."'), ('"No," he said.', '"Nein", sagte er.'), ("x", "y")],
        [('"Yes."', '"Ja."'), ("x", "y"), ("z", "w")],
        [("Hi", "Hallo"), ("No", "Nein"), ("Go", "Geh"), ("It", "Es"), ("English", "German")],
    ],
)
def test_a_tsv_means_its_quotes(write, rows):
    assert pairs(write("a.tsv", "".join(f"{s}\t{t}\n" for s, t in rows))) == rows


def test_a_stray_quote_in_a_quoted_tsv_merges_no_rows(write):
    content = 'en\tde\n"a ""b"""\tc\n"stray\tx\nplain\ty\n"e ""f"""\tg\n'
    expected = [('a "b"', "c"), ('"stray', "x"), ("plain", "y"), ('e "f"', "g")]
    assert pairs(write("a.tsv", content)) == expected
    either = write("a.tsv", 'en\tde\n"a ""b"""\tc\nd\t"e\nf\tg"\n')
    with pytest.raises(
        UserError, match="line 3: a quotation mark may start a cell that ends on line 4"
    ):
        pairs(either)
    assert pairs(either, quoted=True)[1] == ("d", "e f g")


CELL = st.text('ab ,;"\n', max_size=6).map(lambda text: f"x{text}y")


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5), st.sampled_from(",;\t"), st.booleans()
)
def test_what_pythons_csv_module_writes_is_read_back(tmp_path_factory, rows, delimiter, quote_all):
    content = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([("en", "de"), *rows])
    path = tmp_path_factory.getbasetemp() / ("written.tsv" if delimiter == "\t" else "written.csv")
    path.write_bytes(content.getvalue().encode())
    assert pairs(path) == [tuple(" ".join(cell.split()) for cell in row) for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "en,fr\none,un", "no columns for en and de among: en, fr"),
        ("a.csv", "French,Spanish\nun,uno", "among: French, Spanish"),
        ("a.csv", "en,de-DE,de-CH\na,b,c", "the columns de-DE, de-CH all fit de"),
        ("a.csv", "Key,Foo,Bar\nk,a,b", "give headings or numbers in `columns`"),
        ("a.csv", "en,de\na,b\none, two,eins\n", "line 3: the row has 3 cells where 2"),
        ("a.csv", "en,de,note\na,b,\none, two,eins,\nc,d,", "line 3: the row has 4 cells"),
        ("a.csv", 'en,de\na,b\n"stray,x\nc,d\n"e",f\n', "line 3: a quoted cell is not closed"),
        ("a.csv", "en,de,note\na,b,x\nc,d\ne,x\nf,g,x\nh,i,x", "line 3: .* a line break"),
        ("a.jsonl", '{"source": "opus", "input": "a", "output": "b"}', "source, input all fit"),
        ("a.csv", "a,b;c\nd,e;f\n", "Set `delimiter`"),
        ("a.tsv", "a\tb\nc\td\te\nf\tg\n", "line 2: .* a separator inside a sentence"),
        ("a.tsv", "a\tb\nc\td\ne\nf\tg\n", "line 3: .* a line break inside a sentence"),
        ("a.tsv", "a\tb\tx y\nc\td\ne\tx y\nf\tg\tx y\nh\ti\tx y", "line 2: .* a line break"),
        ("a.tsv", "1\tone\teins\n2\ttwo\tzwei\n3\tsix\tsechs", r"numbers or ids \(1, 2, 3\)"),
        ("a.txt", "one, two\nthree, four\n", "has one column"),
        ("a.csv", "en,de\n", "is empty"),
        ("a.csv", "en,de\none,\ntwo,\n", "has no text in de"),
        ("a.csv", "en,de\ngrün,x".encode("cp1252"), "line 2: not UTF-8 .* `encoding`"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "a",\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"en": "a", "de": {"x": 1}}', "line 1: `de` holds"),
        ("a.jsonl", '{"en": "a", "de": "\\ud83d"}', "which is not text"),
        ("a.jsonl", '{"translation": {"en": "a", "ha": "b"}}', "among: en, ha"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        ("a.xlsx", workbook(A=TWO, B=TWO), "Set `sheet` to one of: A, B"),
        ("a.xlsx", workbook(HR=TWO, IT=TWO), "Set `sheet` to one of: HR, IT"),
        ("a.parquet", b"PAR1", "not a valid Parquet file"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_faulty_is_refused(write, name, content, message):
    with pytest.raises(UserError, match=message):
        pairs(write(name, content))


def test_settings_settle_what_is_ambiguous(write):
    table = write("a.csv", "Key,Foo,Bar,Baz\nk,one,eins,1\nl,two,zwei,2")
    assert pairs(table, columns={"source": "foo", "target": "Bar"}) == TWO
    assert pairs(table, columns={"source": "Foo", "target": [3, "Baz"]})[0] == ("one", "eins", "1")
    assert pairs(table, source="foo", target="bar") == TWO
    assert (
        pairs(write("a.tsv", "1\tone\teins\n2\ttwo\tzwei"), columns={"source": 2, "target": 3})
        == TWO
    )
    assert pairs(write("a.csv", "en,de-DE,de-CH\na,b,c"), target="de-CH") == [("a", "c")]
    assert pairs(write("a.csv", "en-GB,en-US\na,b"), source="en", target="en-GB") == [("b", "a")]
    assert pairs(write("a.csv", "a,b;c\n"), delimiter=";") == [("a,b", "c")]
    assert pairs(write("a.tsv", '"a"\tb\n'), quoted=True) == [("a", "b")]
    assert pairs(
        write("a.dat", "en,de\ngrün,x".encode("utf-16")), format="csv", encoding="utf-16"
    ) == [("grün", "x")]
    assert pairs(write("a.xlsx", workbook(A=[("x", "y")], B=TWO)), sheet="B") == TWO
    with pytest.raises(UserError, match=r"`sheet` has no effect on .*a\.csv"):
        pairs(table, sheet="B")


def test_what_is_skipped_is_counted(write):
    content = "Title\nen\tde\none\teins\nbroken\nlone\t\ntwo\tzwei\n"
    units = reader(write("a.tsv", content), skip_bad_rows=True)
    assert [(unit.source, *unit.targets) for unit in units] == TWO
    assert units.request.report.skipped == {"title_rows": 1, "bad_rows": 1, "untranslated": 1}


def test_a_workbooks_cells_as_they_are_shown(write):
    rows = [
        ("en", "de"),
        ("a_x000D_\nb", 12.0),
        (datetime.datetime(2024, 3, 1), "x"),
        ("y", "#N/A"),
    ]
    assert pairs(write("a.xlsx", workbook(S=rows))) == [("a b", "12"), ("2024-03-01", "x")]


def test_weights_come_from_a_column_or_a_file(write):
    table = write("a.csv", "en;de;w\none;eins;0,5\nlone;;\ntwo;zwei;2\n")
    assert [unit.weight for unit in reader(table, columns={"weight": "w"})] == ["0.5", "2.0"]
    assert [unit.weight for unit in reader(table, weights=write("w", "1\n2\n3\n\n"))] == [
        "1.0",
        "3.0",
    ]
    for content, message in {
        "1\n2\n": "has 2 weights for 3 pairs",
        "1\n2\n3\n4": "has 4 weights for 3 pairs",
        "1\nnan\n3": "line 2: the weight 'nan'",
        "1\n-1\n3": "line 2: the weight '-1'",
        "1,000\n2\n3": "line 1: the weight '1,000'",
    }.items():
        with pytest.raises(UserError, match=message):
            list(reader(table, weights=write("w", content)))


def test_aligned_files_must_be_equally_long_but_for_blank_lines_at_the_end(write):
    assert pairs(write("x.en", "one\ntwo\n\n\n"), write("x.de", "eins\nzwei")) == TWO
    with pytest.raises(UserError, match=r"x\.en has 1200 and .*x\.de has 3\."):
        pairs(write("x.en", "a\n" * 1200), write("x.de", "a\n" * 3))


def test_lone_columns_keep_their_blank_rows_and_their_commas(write):
    source = write("e.xlsx", workbook(S=[["one"], [None], ["two"]]))
    target = write("d.csv", "eins, ja\nleer, ja\nzwei, ja\n")
    assert pairs(source, target) == [("one", "eins, ja"), ("", "leer, ja"), ("two", "zwei, ja")]


def test_a_range_of_rows(write):
    files = write("x.en", "a\none\ntwo\nb"), write("x.de", "a\neins\nzwei\nb")
    assert pairs(*files, rows="2-3") == TWO == pairs(*files, rows="2-")[:2]


def test_a_header_can_be_declared(write):
    assert pairs(write("a.csv", "Quelle,Ziel\none,eins\ntwo,zwei"), header=True) == TWO
    assert pairs(write("a.csv", "English,Englisch\n"), header=False) == [("English", "Englisch")]


def test_output_and_references_in_one_table(write, caplog):
    def read(content, column=None):
        table = Source.at(write("a.csv", content))
        return read_outputs(table, [table], "de", Reading(), column)

    assert (
        read("source,reference,hypothesis\na,b,c")
        == read("en,de,ours\na,b,c", "ours")
        == (["c"], [["b"]])
    )
    assert not caplog.text
    read("en,de,ours\na,b,c")
    assert "scored against itself" in caplog.text
