"""TMX, XLIFF, PO, and WMT's XML and SGML."""

import pytest

from nmt.errors import UserError
from tests.corpus.samples import pairs, reader, tmx, xliff1, xliff2

BOLD = '<bpt i="{0}" x="7">&lt;b></bpt>{1}<ept i="{0}">&lt;/b></ept>'
CODED = {
    "a.tmx": tmx(
        {
            "en": f'A {BOLD.format(1, "big")} dog<ph x="8">&lt;img <sub>alt</sub>></ph>.',
            "de": f'Ein {BOLD.format(2, "großer")} Hund<ph x="8"/>.<!-- checked -->',
        }
    ),
    "a.xlf": xliff1(
        '<trans-unit><source>A <g id="7">big</g> <mrk mtype="term">dog</mrk><x id="8"/>.</source>'
        '<target>Ein <bpt id="7">&lt;b></bpt>großer<ept id="7">&lt;/b></ept> '
        'Hund<ph id="8">%s</ph>.'
        "</target><alt-trans><source>No</source><target>Nein</target></alt-trans></trans-unit>"
    ),
    "a.xliff": xliff2(
        '<unit><segment><source>A <pc id="7">big</pc> dog<ph id="8"/>.</source>'
        '<target>Ein <sc id="7"/>großer<ec startRef="7"/> Hund<ph id="8"/>.</target></segment>'
        "<ignorable><source> </source></ignorable></unit>"
    ),
}


@pytest.mark.parametrize("name", CODED)
def test_inline_codes_are_dropped_or_become_tags(write, name):
    path = write(name, CODED[name])
    assert pairs(path) == [("A big dog.", "Ein großer Hund.")]
    assert pairs(path, keep_codes=True) == [
        ("A <g7>big</g7> dog<g8/>.", "Ein <g7>großer</g7> Hund<g8/>.")
    ]


@pytest.mark.parametrize("name", ["deep.tmx", "deep.xlf"])
def test_codes_that_nest_too_deeply_are_refused_with_the_file_and_line(write, name):
    if name.endswith("tmx"):
        content = tmx({"en": "<hi>" * 210 + "a" + "</hi>" * 210, "de": "b"})
    else:
        source = "<g>" * 210 + "a" + "</g>" * 210
        content = xliff1(f"<trans-unit><source>{source}</source><target>b</target></trans-unit>")
    with pytest.raises(UserError, match=rf"{name}, line \d+: inline codes nest over 200 deep"):
        pairs(write(name, content))


def test_tmx_units_with_any_languages_in_any_order(write):
    units = {"DE-DE": "a", "fr": "b", "en": "c"}, {"en": "d", "fr": "e"}, {"en": "f", "de": "g"}
    found = reader(write("memory.xml", tmx(*units, attribute="lang").encode("utf-16")))
    assert [(unit.source, *unit.targets) for unit in found] == [("c", "a"), ("f", "g")]
    assert found.request.report.skipped == {"untranslated": 1}


@pytest.mark.parametrize(
    ("units", "target", "expected"),
    [
        ([{"en": "a", "fr": "b", "es-MX": "c"}], "de", "no text in de. It has: en, fr, es-MX"),
        ([{"en": "a", "de-AT": "b"}], "de-DE", "no text in de-DE"),
        ([{"en": "a", "de-DE": "b", "de-AT": "c"}], "de", "has de-AT, de-DE, which all fit de"),
        ([{"en": "a", "de-DE": "b"}, {"en": "c", "de-AT": "d"}], "de", "which all fit de"),
        ([{"en": "a", "de-DE": "b", "de-AT": "c"}], "de_at", "c"),
        ([{"en": "a", "de": "b", "de-AT": "c"}], "German", "b"),
        ([{"en": "a", "zh-CN": "b", "zh-TW": "c"}], "zh-Hant", "c"),
        ([{"en": "a", "zh-CN": "b"}], "cmn", "b"),
        ([{"en": "a", "nb-NO": "b"}], "no", "b"),
    ],
)
def test_languages_and_regions(write, units, target, expected):
    path = write("a.tmx", tmx(*units))
    if len(expected) == 1:
        assert pairs(path, target=target) == [("a", expected)]
    else:
        with pytest.raises(UserError, match=expected):
            pairs(path, target=target)


def test_xliff_segments_states_and_direction(write):
    units = (
        "<trans-unit><source>A. B.</source>"
        '<seg-source><mrk mtype="seg" mid="1">A.</mrk> '
        '<mrk mtype="seg" mid="2">B.</mrk></seg-source>'
        '<target><mrk mtype="seg" mid="2">Y.</mrk> <mrk mtype="seg" mid="1">X.</mrk></target>'
        "</trans-unit><trans-unit><source>C</source></trans-unit>"
        '<trans-unit><source>D</source><target state="needs-translation">D</target></trans-unit>'
        '<trans-unit translate="no"><source>E</source><target>E</target></trans-unit>'
    )
    found = reader(write("a.xlf", xliff1(units)))
    assert [(unit.source, *unit.targets) for unit in found] == [("A.", "X."), ("B.", "Y.")]
    assert found.request.report.skipped == {"untranslated": 2, "not_to_be_translated": 1}
    assert pairs(write("a.xlf", xliff1(units)), source="de", target="en")[0] == ("X.", "A.")
    assert pairs(write("a.xlf", xliff1(units, 'source-language="en"')))[0] == ("A.", "X.")
    with pytest.raises(UserError, match=r"no text in fr. It has: en-US, de_DE"):
        pairs(write("a.xlf", xliff1(units)), target="fr")


def test_po_plurals_fuzzy_and_obsolete_entries(write):
    content = r"""msgid ""
msgstr "Language: pl\nContent-Type: text/plain; charset=ISO-8859-2\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;\n"

msgctxt "count"
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d plik"
msgstr[1] "%d pliki"
msgstr[2] "%d plików"

#, fuzzy
msgid "a"
msgstr "guess"

msgid "b"
msgstr ""

#~ msgid "c"
#~ msgstr "old"
"""
    path = write("a.po", content.encode("iso-8859-2"))
    found = reader(path, target="pl")
    assert [unit[:2] for unit in found] == [("%d file", ("%d plik",)), ("%d files", ("%d plików",))]
    assert found.request.report.skipped == {"unconfirmed": 1, "untranslated": 1}
    assert pairs(path, source="pl", target="en")[0] == ("%d plik", "%d file")
    with pytest.raises(UserError, match=r"no text in de. It has: pl"):
        pairs(path)


def test_wmt_xml_has_several_references_matched_by_id(write):
    content = (
        "<dataset><collection><doc>"
        '<src lang="en"><p><seg id="1">a</seg><seg id="2">b</seg></p></src>'
        '<ref lang="de" translator="B"><p><seg id="2">B2</seg></p></ref>'
        '<ref lang="de" translator="A"><p><seg id="1">A1</seg><seg id="2">A2</seg></p></ref>'
        '<hyp lang="de"><p><seg id="1">no</seg></p></hyp></doc>'
        '<doc testsuite="x"><src lang="en"><seg id="1">c</seg></src></doc></collection></dataset>'
    )
    assert pairs(write("a.xml", content)) == [("a", "A1", ""), ("b", "A2", "B2")]


def test_sgml_is_aligned_by_document_and_segment(write):
    def document(name, system, text):
        return f'<DOC sysid={system} docid="{name}">\n<seg id="1"> {text} </seg>\n</DOC>\n'

    source = write("s.sgm", document("x", "s", "R&D <5 &amp; &copy") + document("y", "s", "b\nc"))
    references = [document(name, system, name + system) for system in "AB" for name in "yx"]
    target = write("t.sgm", f'<refset trglang="German">{"".join(references)}</refset>')
    assert pairs(source, target) == [("R&D <5 & &copy", "xA", "xB"), ("b c", "yA", "yB")]
    with pytest.raises(UserError, match=r"no text in fr. It has: German"):
        pairs(source, target, target="fr")
    with pytest.raises(UserError, match="Segment 1 of the document x is in only one"):
        pairs(source, write("t.sgm", references[0]))
    with pytest.raises(UserError, match="line 2: <seg> and </seg> do not pair up"):
        pairs(source, write("t.sgm", "".join(references).replace("</seg>", "", 1)))


def test_xml_reads_nothing_outside_its_file(write):
    secret = write("secret", "hidden").as_uri()
    body = tmx({"en": "a &x;", "de": "b"})
    assert pairs(write("a.tmx", f'<!DOCTYPE tmx [<!ENTITY x "own">]>{body}')) == [("a own", "b")]
    dtd = write("x.dtd", '<!ENTITY x "hidden">').as_uri()
    for doctype in (f'[<!ENTITY x SYSTEM "{secret}">]', f'SYSTEM "{dtd}"'):
        with pytest.raises(UserError, match=r"a\.tmx, line \d") as error:
            pairs(write("a.tmx", f"<!DOCTYPE tmx {doctype}>{body}"))
        assert "hidden" not in str(error.value)


def test_entities_that_expand_without_end_are_refused(write):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    content = f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{entities}]>{tmx({"en": "&e10;", "de": "b"})}'
    with pytest.raises(UserError, match="amplification"):
        pairs(write("a.tmx", content))


@pytest.mark.parametrize(
    ("stated", "source", "target"), [("de", "de", "fr"), ("fr", None, "de"), ("en", "en", "de")]
)
def test_originals_do_not_stand_in_for_a_missing_language(write, stated, source, target):
    path = write("a.po", f'msgid ""\nmsgstr "Language: {stated}\\n"\n\nmsgid "a"\nmsgstr "b"\n')
    with pytest.raises(UserError, match=f"no text in {target}"):
        pairs(path, source=source, target=target)


def test_a_dropped_line_break_leaves_a_space(write):
    unit = {"en": "One<ph>&lt;br/></ph>two", "de": 'Eins<ph type="lb"/>zwei'}
    assert pairs(write("a.tmx", tmx(unit))) == [("One two", "Eins zwei")]
