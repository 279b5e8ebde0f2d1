"""PO and XLIFF: what is filled, how it is marked, and what stays."""

from random import Random

import polib
import pytest
from lxml import etree

from nmt.errors import UserError
from tests.documents.generated import generated, xliff_1, xliff_2
from tests.documents.translators import cipher, translated, unruly
from tests.documents.validators import check_catalogue, check_xliff

HEADER = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid "One cat"
msgid_plural "%d cats"
msgstr[0] ""
msgstr[1] ""
"""


def test_only_empty_entries_are_filled():
    kept = '#, fuzzy\nmsgid "Old"\nmsgstr ""\n"Alt"\n\n#~ msgid "Gone"\n#~ msgstr ""\n\n'
    entry = '# Mine\n{}#: a.c:1\n#, {}c-format\nmsgctxt "menu"\nmsgid "Open"\nmsgstr "{}"\n'
    before = HEADER + kept + entry.format("", "", "")
    after = HEADER + kept + entry.format("# nmt: too_short\n", "fuzzy, ", r"\"Auf\" \\")
    assert translated("a.po", before, {"Open": '"Auf" \\'}, flags=("too_short",)) == after


@pytest.mark.parametrize(
    ("language", "files", "cats"),
    [
        ("de", ["%d FILE", "%d FILES"], ["ONE CAT", "%d CATS"]),
        ("ja", ["%d FILES"], ["%d CATS"]),
        ("ru", ["%d FILE", "%d FILES", "%d FILES"], ["%d CATS"] * 3),  # the first is for 21 too
        (
            "ar",
            ["%d FILES", "%d FILE", *["%d FILES"] * 4],
            ["%d CATS", "ONE CAT", *["%d CATS"] * 4],
        ),
    ],
)
def test_a_template_gets_the_target_languages_plurals(language, files, cats):
    def upper(text):
        return text.upper().replace("%D", "%d")

    result = translated("a.pot", TEMPLATE, upper, languages=("en", language))
    catalogue = polib.pofile(result)
    assert catalogue.metadata["Language"] == language
    assert [[*entry.msgstr_plural.values()] for entry in catalogue] == [files, cats]
    assert all(entry.fuzzy for entry in catalogue)
    check_catalogue(result.encode())


def test_an_old_encoding_becomes_utf8():
    old = (HEADER.replace("UTF-8", "ISO-8859-1") + 'msgid "café"\nmsgstr ""\n').encode("latin-1")
    catalogue = polib.pofile(translated("a.po", old).decode())
    assert (catalogue.encoding, catalogue[0].msgid, catalogue[0].msgstr) == (
        "UTF-8",
        "café",
        "цафé",
    )


@pytest.mark.parametrize(
    ("name", "check"),
    [("app.po", check_catalogue), ("version1.xlf", check_xliff), ("version2.xlf", check_xliff)],
)
def test_any_output_gives_a_valid_file(name, check):
    for seed in range(10):
        check(translated(name, generated(name, Random(seed)), unruly, flags=("too_short",)))


def test_xliff_1_fills_what_is_untranslated_and_unlocked():
    units = [
        '<trans-unit id="1"><source>a <g id="1">b</g><x id="2"/></source></trans-unit>',
        '<trans-unit id="2"><source>a</source><target state="new">a</target></trans-unit>',
        '<trans-unit id="3"><source>a</source><target state="new">mine</target></trans-unit>',
        '<trans-unit id="4" approved="yes"><source>a</source><target/></trans-unit>',
        '<trans-unit xmlns:m="urn:m" id="5" m:locked="true"><source>a</source></trans-unit>',
        '<group translate="no"><trans-unit id="6"><source>a</source></trans-unit></group>',
    ]
    result = translated("a.xlf", xliff_1("".join(units)))
    target = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
    assert f'{target}а <g id="1">б</g><x id="2"/></target>' in result
    assert f"<source>a</source>{target}а</target>" in result
    assert "".join(units[2:]) in result


def test_xliff_1_fills_the_open_segments_of_a_unit():
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    unit = (
        f'<trans-unit id="1"><source>a. b.</source><seg-source>{marks.format("a.", "b.")}'
        f"</seg-source><target>{marks.format('mine', '')}</target></trans-unit>"
    )
    result = translated("a.xlf", xliff_1(unit))
    assert f">{marks.format('mine', 'б.')}</target>" in result
    check_xliff(result.encode())


def test_xliff_2_has_a_state_and_the_flags():
    unit = '<unit id="1"><segment><source>a <ph id="1"/></source></segment></unit>'
    root = etree.fromstring(translated("a.xlf", xliff_2(unit), flags=("missed_term",)))
    state = {"state": "translated", "subState": "nmt:machine-translation"}
    assert dict(root.find(".//{*}segment").attrib) == state
    assert root.findtext(".//{*}note") == "missed_term"


@pytest.mark.parametrize(
    ("name", "content", "target", "message"),
    [
        ("a.po", HEADER + 'msgid "a\nmsgstr ""', "de", "a.po, line 6: not valid PO"),
        (
            "a.po",
            HEADER,
            "fr",
            "states the target language de, but the model's target language is fr",
        ),
        (
            "a.po",
            HEADER.replace(": de", ": pt_BR"),
            "pt-PT",
            "pt_BR, but the model's target language is pt-PT",
        ),
        (
            "a.po",
            HEADER.replace(": de", ": sr@latin"),
            "sr-Cyrl",
            "the model's target language is sr-Cyrl",
        ),
        (
            "a.po",
            HEADER.replace('"Language', '"X-Source-Language: fr\\n"\n"Language'),
            "de",
            "states the source language fr",
        ),
        ("a.xlf", xliff_1(""), "fr", "states the target language de"),
        ("a.xlf", xliff_1("<trans-unit>"), "de", "a.xlf, line 2: not well-formed"),
        ("a.xlf", "<tmx/>", "de", "is not XLIFF"),
    ],
)
def test_a_file_that_cannot_be_filled_is_refused(name, content, target, message):
    with pytest.raises(UserError, match=message):
        translated(name, content, cipher, languages=("en", target))


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "mine.txt").write_text("private")
    doctype = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{(tmp_path / "mine.txt").as_uri()}">]>'
    unit = '<unit id="1"><segment><source>&e;</source></segment></unit>'
    with pytest.raises(UserError, match=r"a\.xlf, line 1"):
        translated("a.xlf", doctype + xliff_2(unit))


@pytest.mark.parametrize(
    ("other", "result"), [("Save", ["ОК", "Саве"]), ("Sichern", ["OK", "Sichern"])]
)
def test_copies_without_a_state_are_translated_if_the_file_has_nothing_else(other, result):
    unit = "<trans-unit><source>{}</source><target>{}</target></trans-unit>"
    file = f"<xliff><file>{unit.format('OK', 'OK')}{unit.format('Save', other)}</file></xliff>"
    assert etree.fromstring(translated("a.xlf", file)).xpath("//target/text()") == result
