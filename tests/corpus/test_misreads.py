"""Files that are easily read wrongly without an error. `cases/` has one of most kinds."""

import datetime
import gzip
import io
import json
import random
import tarfile
from pathlib import Path

import openpyxl
import pytest

from nmt.corpus.lines import MAX_LINE
from nmt.errors import UserError
from tests.corpus.samples import pairs, reader, tmx, xliff1, xliff2

CASES = Path(__file__).with_name("cases")
DOG, CAT = ("A dog.", "Ein Hund."), ("The cat.", "Die Katze.")
SIDES = "<source>A dog.</source><target {}>Ein Hund.</target>"
CONFIRMED = "<source>The cat.</source><target>Die Katze.</target>"


def read(*paths, **options):
    """The pairs, and the counts of what was skipped."""
    found = reader(*paths, **options)
    return [(unit.source, *unit.targets) for unit in found], +found.request.report.skipped


def catalogue(language, entries, forms="nplurals=2; plural=(n != 1);"):
    header = f'msgid ""\nmsgstr "Language: {language}\\nPlural-Forms: {forms}\\n"\n\n'
    if isinstance(entries, dict):
        entries = "".join(f'msgid "{key}"\nmsgstr "{text}"\n\n' for key, text in entries.items())
    return header + entries


def test_only_confirmed_segments_are_read():
    found, skipped = read(CASES / "states.en-de.xlf")
    assert found == [("Close the valve.", "Schließen Sie das Ventil.")]
    assert skipped == {"untranslated": 1, "unconfirmed": 2, "machine_made": 1}
    assert len(pairs(CASES / "states.en-de.xlf", keep_unconfirmed=True)) == 4


def in_1(unit="", target="", after=""):
    first = f'<trans-unit xmlns:t="urn:tool" {unit}>{SIDES.format(target)}{after}</trans-unit>'
    return "a.xlf", xliff1(f"{first}<trans-unit>{CONFIRMED}</trans-unit>")


def in_2(segment):
    first = f"<segment {segment}>{SIDES.format('')}</segment>"
    return "a.xliff", xliff2(f"<unit>{first}<segment>{CONFIRMED}</segment></unit>")


def in_trados(marks):
    return in_1(after=f'<t:seg-defs><t:seg id="1" {marks}/></t:seg-defs>')


def in_tmx(start):
    units = ({"en": source, "de": target} for source, target in (DOG, CAT))
    return "a.tmx", tmx(*units).replace("<tu>", start, 1)


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (in_1(target='state="translated"'), None),
        (in_1(target='state="final" state-qualifier="mt-suggestion"'), None),
        (in_1('approved="yes"', 'state-qualifier="fuzzy-match"'), None),
        (in_1(target='state="needs-adaptation"'), "unconfirmed"),
        (in_1('approved="no"'), "unconfirmed"),
        (in_1(target='state="translated" state-qualifier="leveraged-mt"'), "machine_made"),
        (in_1(target='state="translated" state-qualifier="rejected-grammar"'), "rejected"),
        (in_2('state="reviewed"'), None),
        (in_2('state="initial"'), "unconfirmed"),
        (in_2('state="translated" subState="tool:mt"'), "machine_made"),
        (in_trados('conf="Translated" origin="mt"'), None),
        (in_trados('conf="Draft" origin="interactive"'), "unconfirmed"),
        (in_trados('origin="nmt"'), "machine_made"),
        (in_trados('conf="RejectedSignOff"'), "rejected"),
        (in_1('t:status="ManuallyConfirmed"', 'state="new"'), None),
        (in_1('t:status="PreTranslated"'), "unconfirmed"),
        (in_1('t:status="MachineTranslated"'), "machine_made"),
        (in_1('t:confirmed="1" t:trans-origin="mt"'), None),
        (in_1('t:confirmed="0" t:trans-origin="mt"'), "machine_made"),
        (in_tmx('<tu creationid="MT!" changeid="anna">'), None),
        (in_tmx('<tu creationid="MT!">'), "machine_made"),
        (in_tmx('<tu><prop type="x-ConfirmationLevel">Draft</prop>'), "unconfirmed"),
    ],
)
def test_each_tools_marks_are_understood(write, file, reason):
    assert read(write(*file)) == (([CAT], {reason: 1}) if reason else ([DOG, CAT], {}))
    assert pairs(write(*file), keep_unconfirmed=True) == [DOG, CAT]


def test_a_file_with_nothing_confirmed_names_the_setting(write):
    unit = "<trans-unit>" + SIDES.format('state="new"') + "</trans-unit>"
    with pytest.raises(UserError, match="keep_unconfirmed"):
        pairs(write("a.xlf", xliff1(unit)))


def test_fuzzy_entries_are_kept_on_request(write):
    entries = '#, fuzzy\nmsgid "A dog."\nmsgstr "Ein Hund."\n'
    assert pairs(write("a.po", catalogue("de", entries)), keep_unconfirmed=True) == [DOG]


def test_keyed_catalogues_are_joined_by_key():
    found = dict(pairs(CASES / "keyed.en.po", CASES / "keyed.de.po"))
    assert len(found) == 6
    assert found["Sign out"] == "Abmelden"
    assert found["Your basket is empty."] == "Ihr Warenkorb ist leer."


def keyed(suffix, language, texts):
    if suffix == "po":
        return catalogue(language, texts)
    if suffix == "xlf":
        units = (
            f'<trans-unit id="{n}"><source>{key}</source><target>{text}</target></trans-unit>'
            for n, (key, text) in enumerate(texts.items())
        )
        return xliff1("".join(units), f'source-language="en" target-language="{language}"')
    if suffix == "jsonl":
        return "\n".join(json.dumps({"id": key, "text": text}) for key, text in texts.items())
    return "key,text\n" + "".join(f"{key},{text}\n" for key, text in texts.items())


@pytest.mark.parametrize("suffix", ["po", "xlf", "csv", "jsonl"])
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_keys_and_missing_ones_shift_nothing(write, suffix, seed):
    rng, files, chosen = random.Random(seed), [], []
    for language, word in (("en", "Page"), ("de", "Seite")):
        chosen.append(rng.sample(range(30), 27))
        texts = {f"page.title{n}": f"{word} {n}" for n in chosen[-1]}
        files.append(write(f"{language}.{suffix}", keyed(suffix, language, texts)))
    found, skipped = read(*files)
    assert found == [(f"Page {n}", f"Seite {n}") for n in chosen[0] if n in chosen[1]]
    assert skipped["in_only_one_file"] == len(set(chosen[0]) ^ set(chosen[1]))


def test_ids_that_only_count_rows_do_not_join(write):
    def table(language, ids, side):
        texts = dict(zip(ids, (DOG[side], CAT[side]), strict=True))
        return write(f"{language}.csv", keyed("csv", language, texts))

    assert pairs(table("en", "01", 0), table("de", "12", 1)) == [DOG, CAT]
    assert pairs(table("en", "34", 0), table("de", "78", 1)) == [DOG, CAT]
    with pytest.raises(UserError, match="by id or by position"):
        pairs(table("en", "34", 0), table("de", "47", 1))


@pytest.mark.parametrize("keys", ["cart.empty cart.pay", "CART_EMPTY CART_PAY", "cartEmpty payNow"])
@pytest.mark.parametrize("suffix", ["po", "xlf"])
def test_a_keyed_catalogue_is_refused_alone(write, suffix, keys):
    texts = dict(zip(keys.split(), ("Der Korb ist leer.", "Zur Kasse"), strict=True))
    with pytest.raises(UserError, match=r"keys .* in place of source sentences"):
        pairs(write(f"de.{suffix}", keyed(suffix, "de", texts)))


def test_a_table_of_keys_is_refused_alone(write):
    file = write("de.tsv", "cart.empty\tDer Korb ist leer.\ncart.pay\tZur Kasse\n")
    with pytest.raises(UserError, match="column of keys"):
        pairs(file)
    assert len(pairs(file, columns={"source": 1, "target": 2})) == 2


def test_a_catalogue_of_single_words_is_not_keyed(write):
    words = {"E_xit": "_Beenden", "file": "Datei", "read-only": "nur lesbar", "Open": "Öffnen"}
    assert pairs(write("de.po", catalogue("de", words))) == [*words.items()]


def test_one_form_translates_the_plural():
    assert read(CASES / "one-plural.ja.po", target="ja") == (
        [("%d files were deleted.", "%d 個のファイルを削除しました。")],
        {"singulars_without_a_form": 1},
    )


@pytest.mark.parametrize(("singular", "is_paired"), [("One file", False), ("%d file", True)])
def test_a_form_that_also_serves_21_does_not_translate_one(write, singular, is_paired):
    rule = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2);"
    forms = "".join(f'msgstr[{i}] "%d файл{end}"\n' for i, end in enumerate(("", "а", "ов")))
    entry = f'msgid "{singular}"\nmsgid_plural "%d files"\n{forms}'
    found = pairs(write("ru.po", catalogue("ru", entry, rule)), target="ru")
    assert found == [(singular, "%d файл")] * is_paired + [("%d files", "%d файлов")]


def test_columns_of_language_codes_are_not_text():
    file = CASES / "codes-first.en-de.txt"
    expected = [tuple(line.split("\t")[2:]) for line in file.read_text("utf-8").splitlines()]
    assert pairs(file) == pairs(file, columns={"source": 3, "target": 4}) == expected
    assert pairs(file, source="de", target="en") == [pair[::-1] for pair in expected]


@pytest.mark.parametrize(
    "rows",
    [
        "en|A dog.|de|Ein Hund.\nen|The cat.|de|Die Katze.",
        "A dog.|Ein Hund.|en-US|de-DE\nThe cat.|Die Katze.|en-US|de-DE",
        "7|eng_Latn|deu_Latn|A dog.|Ein Hund.\n8|eng_Latn|deu_Latn|The cat.|Die Katze.",
        "eng|deu|A dog.|Ein Hund.\neng|fra|A cow.|Une vache.\ndeu|eng|Die Katze.|The cat.",
    ],
)
def test_codes_label_the_text_wherever_they_stand(write, rows):
    assert pairs(write("a.tsv", rows.replace("|", "\t"))) == [DOG, CAT]


@pytest.mark.parametrize(
    "rows",
    [
        "English,German\nA dog.,Ein Hund.\nGerman,English\nDie Katze.,The cat.",
        "source,target\nA dog.,Ein Hund.\n\nTarget,Source\nDie Katze.,The cat.",
        "en,de\nA dog.,Ein Hund.\nid,DE,EN\n1,Die Katze.,The cat.",
        "en,de\nA dog.,Ein Hund.\nEN,DE\nThe cat.,Die Katze.",
    ],
)
def test_a_second_header_holds_for_the_rows_under_it(write, rows):
    for file in (write("a.csv", rows), CASES / "two-headers.en-de.tsv"):
        assert read(file) == ([DOG, CAT], {"repeated_headers": 1})


def test_a_second_header_with_another_language_gives_its_line(write):
    with pytest.raises(UserError, match="line 3: a second header"):
        pairs(write("a.csv", "en,de\nA dog.,Ein Hund.\nen,fr\nThe cat.,Le chat.\n"))


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        (0.5, "0%", None),
        (1200, '#,##0.00 "€"', None),
        (7, "000", None),
        (0.5, "# ?/?", None),
        (datetime.date(2024, 3, 1), "d-mmm", None),
        (datetime.date(2024, 3, 1), "yyyy-mm-dd", "2024-03-01"),
        (2013, "0", "2013"),
        ("50%", "0%", "50%"),
    ],
)
def test_a_cell_is_read_as_it_is_shown_or_skipped(tmp_path, value, pattern, shown):
    book = openpyxl.Workbook()
    for row in (("en", "de"), DOG, ("Half", value), CAT):
        book.active.append(row)
    book.active["B3"].number_format = pattern
    book.save(tmp_path / "a.xlsx")
    skipped = ([DOG, CAT], {"formatted_numbers_or_dates": 1})
    assert read(tmp_path / "a.xlsx") == (([DOG, ("Half", shown), CAT], {}) if shown else skipped)


def test_a_closing_code_has_the_number_of_its_opening_one(write):
    assert pairs(CASES / "nested.en-de.tmx", keep_codes=True)[0][0] == "<g7>A <g2>big</g7></g2> dog"
    source = '<bx id="1"/>A <g id="2"><bpt id="3">b</bpt>big</g><ept id="4">/b</ept><ex id="5"/>'
    unit = f"<trans-unit><source>{source}</source><target>x</target></trans-unit>"
    found = pairs(write("a.xlf", xliff1(unit)), keep_codes=True)
    assert found[0][0] == "<g1>A <g2><g3>big</g2></g3></g1>"


def test_a_catalogue_in_another_script_is_refused(write):
    with pytest.raises(UserError, match=r"no text in sr-Cyrl\. It has: sr@latin"):
        pairs(CASES / "latin.sr.po", target="sr-Cyrl")
    assert pairs(CASES / "latin.sr.po", target="sr-Latn") == pairs(
        CASES / "latin.sr.po", target="sr"
    )
    for label, wanted in (("uz_UZ.UTF-8@cyrillic", "uz-Latn"), ("zh_TW", "zh-Hans")):
        with pytest.raises(UserError, match=f"no text in {wanted}"):
            pairs(write("a.po", catalogue(label, {"Save it": "x"})), target=wanted)


def test_no_break_spaces_are_kept(write):
    found = pairs(CASES / "no-break.en-fr.tsv", target="fr")
    assert found[1][1] == "Elle a dit\xa0: «\xa0Entrez\u202f!\xa0»"
    assert pairs(write("a.tsv", "\xa0A \xa0dog.\tEin\xa0\xa0Hund.\xa0\n")) == [DOG]


@pytest.mark.parametrize("how", [{}, {"format": "text"}])
@pytest.mark.parametrize("name", ["train.tar", "train.tar.gz"])
def test_text_in_raramuri_is_no_archive(write, name, how):
    text = b"Kuira ba.\n" * 100
    files = (
        write("train.es", "Hola.\n" * 100),
        write(name, gzip.compress(text) if "gz" in name else text),
    )
    assert pairs(*files, source="es", target="tar", **how) == [("Hola.", "Kuira ba.")] * 100


def test_an_archive_that_is_cut_short_is_not_read_as_text(write):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.add(write("a.txt", "Kuira ba.\n" * 500), "a.txt")
    with pytest.raises(UserError, match="cut short"):
        pairs(write("a.tar", packed.getvalue()[:2000]), source=None, target="tar", format="text")


def test_the_limit_of_a_segment_is_in_characters(write):
    long = "字" * MAX_LINE
    assert pairs(write("a.tmx", tmx({"en": "x", "zh": long})), target="zh") == [("x", long)]
    with pytest.raises(UserError, match="unit 1: longer than 4,194,304 characters"):
        pairs(write("a.tmx", tmx({"en": "x" * (MAX_LINE + 1), "de": "y"})))


def test_iwslts_tags_are_not_text(write):
    talk = (
        "<url>http://example.org/1</url>\n<keywords>talks, pets</keywords>\n<talkid>1</talkid>\n"
        "<title>{0}</title>\n<description>{1}</description>\n{0} 1 < 2\n"
    )
    files = (
        write(f"train.tags.en-de.{x}", talk.format(DOG[i], CAT[i]))
        for i, x in enumerate(("en", "de"))
    )
    assert read(*files) == ([DOG, CAT, ("A dog. 1 < 2", "Ein Hund. 1 < 2")], {"metadata": 3})


@pytest.mark.parametrize(
    ("name", "kind"), [("a.docx", "Word"), ("a.pdf", "PDF"), ("a.html", "HTML")]
)
def test_a_document_is_named_as_one(write, name, kind):
    with pytest.raises(UserError, match=f"is an? {kind} document, and a corpus needs aligned"):
        pairs(write(name, b"PK\3\4\xff"))


def test_two_documents_of_text_are_read_with_a_warning(write):
    found = reader(write("en.md", DOG[0]), write("de.md", DOG[1]))
    assert len(list(found)) == 1 and "is a Markdown document" in found.request.report.notes[0]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_known_by_its_byte_order_mark(write, encoding):
    assert pairs(write("a.txt", "\ufeffen\tde\r\nA dog.\tEin Hund.\r\n".encode(encoding))) == [DOG]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_json_array_on_one_line_may_be_longer_than_a_line(write, encoding):
    records = [{"en": f"dog {n} " * 500, "de": f"Hund {n}"} for n in range(1200)]
    content = json.dumps(records)
    assert len(content) > MAX_LINE
    found = pairs(write("a.json", content.encode(encoding)))
    assert found == [(record["en"].strip(), record["de"]) for record in records]
