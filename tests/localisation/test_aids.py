"""Glossaries and translation memories: their files, and finding what they have."""

import random

import pytest
from rapidfuzz.distance import Levenshtein

from nmt.corpus.aids import pairs_in
from nmt.data.lexicon import Lexicon
from nmt.errors import UserError
from nmt.text.glossary import Glossary
from nmt.text.memory import FuzzyIndex, Memory
from nmt.text.segment import Preparation

TBX_2008 = """<?xml version="1.0"?><martif type="TBX"><text><body><termEntry>
<langSet xml:lang="en-US"><tig><term>folder</term></tig></langSet>
<langSet xml:lang="de">
<tig><term>Mappe</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<tig><term>Verzeichnis</term></tig>
<tig><term>Ordner</term>
<termNote type="administrativeStatus">preferredTerm-admn-sts</termNote></tig>
</langSet></termEntry></body></text></martif>"""
TBX_2019 = (
    TBX_2008.replace('<martif type="TBX">', '<tbx xmlns="urn:iso:std:iso:30042:ed-2">')
    .replace("martif", "tbx")
    .replace("termEntry", "conceptEntry")
    .replace("langSet", "langSec")
    .replace("tig>", "termSec>")
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tbx", TBX_2008.encode()),
        ("terms.xml", TBX_2019.encode("utf-16")),
        ("terms.tsv", b"folder\tOrdner\r\nfolder\tVerzeichnis\r\n"),
        ("terms.csv", "de,en\nOrdner,folder\nVerzeichnis,folder\n".encode("utf-8-sig")),
        ("terms.csv", b"Term,Translation\nfolder,Ordner; Verzeichnis\n"),
        ("terms.csv", b"Term,Part of speech,Translation\nfolder,noun,Ordner|Verzeichnis\n"),
        ("terms.csv", b"German term,English term\nOrdner,folder\nVerzeichnis,folder\n"),
        ("terms.csv", b"Term [en],Description [en],Term [de]\nfolder,a box,Ordner; Verzeichnis\n"),
        ("omegat.txt", b"# Glossary\nfolder\tOrdner\ta comment\nfolder\tVerzeichnis\n"),
    ],
)
def test_every_kind_of_glossary_gives_the_same_terms(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    pairs = [*pairs_in(tmp_path / name, "glossary", ("en", "de"))]
    assert pairs == [("folder", "Ordner"), ("folder", "Verzeichnis")]


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [(TBX_2008, "fr", "no terms in fr"), (TBX_2008[:-30], "de", "not well-formed")],
)
def test_a_faulty_glossary_is_named(tmp_path, content, target, message):
    (tmp_path / "terms.tbx").write_text(content)
    with pytest.raises(UserError, match=rf"terms\.tbx.*{message}"):
        [*pairs_in([tmp_path / "terms.tbx"], "glossary", ("en", target))]


@pytest.mark.parametrize("kind", ["glossary", "memory"])
@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.csv", "en;de\nspace;Fläche\n".encode("cp1252"), "line 2: not UTF-8 text."),
        ("a.json", b'{"space": "Platz"}', "among: space."),
        ("a.txt", b"space = Platz\n", "has one column."),
        ("a.csv", b"en,de\nspace,Platz\nfile,Akte,Datei\n", "inside a sentence."),
        ("a.csv", b"space,Platz;Raum\nfile,Akte;Datei\n", "could be ';' or ','."),
        ("a.csv", b"en,de-DE,de-CH\nstreet,Weg,Strasse\n", "all fit de."),
        ("a.csv", b"1,Platz\n2,Akte\n3,Mappe\n", "would be read as text."),
        ("a.csv", b"menu.open,Auf\nmenu.shut,Zu\nmenu.save,Sichern\n", "as source sentences."),
        ("a.tmx", b'<xliff version="1.2"></xliff>', "is xliff, not tmx."),
        ("a.pdf", b"%PDF-1.4", "needs aligned sentences."),
    ],
)
def test_advice_names_no_setting_that_only_a_corpus_has(tmp_path, kind, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{problem} Save it as a table[^`]*$"):
        [*pairs_in(tmp_path / name, kind, ("en", "de"))]


def test_a_table_that_was_converted_from_tbx_is_read_as_a_table(tmp_path):
    (table := tmp_path / "terms.tbx.csv").write_text("en,de\nfolder,Mappe\n")
    assert [*pairs_in(table, "glossary", ("en", "de"))] == [("folder", "Mappe")]


def test_terms_without_a_translation_are_counted(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("en,de\nAcme,\nfolder,Mappe\n")
    assert [*pairs_in(tmp_path / "a.csv", "glossary", ("en", "de"))] == [("folder", "Mappe")]
    assert "left out, 1 in all" in caplog.text


def test_an_acronym_is_no_common_word_and_either_apostrophe_matches():
    glossary = Glossary({"IT": "EDV", "user’s guide": "Handbuch"}.items(), "en")
    found = glossary.terms_in("It is in the user's guide, so read it or ask IT")
    assert [(term.start, *term.translations) for term in found] == [(13, "Handbuch"), (45, "EDV")]


def test_a_doubled_consonant_matches_and_a_longer_name_does_not():
    glossary = Glossary({"log in": "anmelden", "new": "neu", "C": "C", "C++": "C++"}.items(), "en")
    source = "She logged in to read the news on C#, C++ and C."
    assert [source[t.start : t.end] for t in glossary.terms_in(source)] == ["logged in", "C++", "C"]


@pytest.mark.parametrize("given", [7, [("a", "b", "c")], {"a": None}, "no such file.tsv"])
def test_what_is_no_glossary(given):
    with pytest.raises(UserError):
        [*pairs_in(given, "glossary", ("en", "de"))]


def test_terms_match_in_any_case_and_the_longest_wins():
    terms = {"file": "Datei", "File System": "Dateisystem", "system": "System", "cat": "Katze"}
    source = "FILE SYSTEMS hold files in a catalogue"
    found = Glossary(terms.items(), "en").terms_in(source)
    assert [(source[t.start : t.end], *t.translations) for t in found] == [
        ("FILE SYSTEMS", "Dateisystem"),
        ("files", "Datei"),
    ]
    assert found[1].is_used_in("die Textdateien") and not found[1].is_used_in("die Daten")


def lookup(memory, line):
    segment = Preparation().segment(line)
    match = memory.lookup(segment)
    return match, match and match.is_exact and memory.exact_translation(match, segment)


def test_an_exact_match_takes_the_new_codes_and_a_close_one_is_not_exact():
    pairs = [("Open <b>%s</b> in 2 tabs", "<b>%s</b> in 2 Reitern öffnen"), ("&Quit", "&Beenden")]
    memory = Memory(pairs, Preparation())
    assert lookup(memory, "Open <i>{0}</i> in 2 tabs")[1] == "<i>{0}</i> in 2 Reitern öffnen"
    assert lookup(memory, "Quit")[1] == "Beenden"
    for close in ("Open <b>%s</b> in 3 tabs", "open <b>%s</b> in 2 tabs", "Open %a%b%c in 2 tabs"):
        match, translation = lookup(memory, close)
        assert 0.8 < match.similarity < 1 and not translation
    assert lookup(memory, "Something else entirely") == (None, None)


def test_the_index_finds_what_comparing_everything_finds():
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(300)]
    texts = [" ".join(rng.choices(words, k=8)) for _ in range(1000)]
    index = FuzzyIndex(texts)
    for text in texts[:30]:
        changed = " ".join([*text.split()[2:], rng.choice(words)])
        best = max(Levenshtein.normalized_similarity(changed, other) for other in texts)
        assert index.nearest(changed)[1] == best


def test_training_terms_are_words_that_translate_each_other():
    words = {"dog": "Hund", "cat": "Katze", "bird": "Vogel", "horse": "Pferd", "fish": "Fisch"}
    pairs = [(f"{a} {b}", f"{words[b]} {words[a]}") for a in words for b in words if a != b]
    lexicon, rng, swapped = Lexicon(pairs), random.Random(1), 0
    for source, target in pairs:
        terms, new = lexicon.with_terms(source, target, rng)
        swapped += new != target
        assert terms
        for term in terms:
            place = target.split().index(words[source[term.start : term.end]])
            assert new.split()[place] == term.translations[0]
    assert 0 < swapped < len(pairs)
