"""Numbers, case, accelerators, layout and sentences, none of which needs a model."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.text.accelerators import without_accelerator
from nmt.text.alterations import titlecase, uppercase
from nmt.text.layout import Layout
from nmt.text.numbers import changed_numbers, compare_numbers, with_numbers_of
from nmt.text.repetition import repeats
from nmt.text.segment import Preparation
from nmt.text.sentences import split_sentences

CASES = Path(__file__).parent / "cases"
SENTENCES = [row.split("\t") for row in (CASES / "sentences.tsv").read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("1,234.5 kg", "1.234,5 kg"),
        ("10,000 people", "10\u202f000 personnes"),
        ("100,000", "1,00,000"),
        ("in 2013", "في ٢٠١٣"),
        ("at 5:30 pm", "um 17.30 Uhr"),
        ("on 05/04/2020", "am 4.5.2020"),
        ("3 million", "300万"),
        ("two dogs", "2 Hunde"),
    ],
)
def test_a_number_may_change_its_notation(source, translation):
    assert not compare_numbers(source, translation)


@pytest.mark.parametrize(
    ("source", "translation", "repaired"),
    [
        ("built in 2013", "20133 gebaut", "2013 gebaut"),
        ("3.14.159 on 8443", "3.14.15 auf 8443", "3.14.159 auf 8443"),
        ("1.5 GB", "15 GB", "1.5 GB"),
        ("port 8443", "Port", "Port"),
        ("80 and 80", "80", "80"),
        ("1,500 dollars", "1.600 Dollar", "1.500 Dollar"),
        ("2.5 kg", "2,6 kg", "2,5 kg"),
        ("2.5 kg", "2,500 kg", "2.5 kg"),
        ("version 1.10", "Version 1.1", "Version 1.10"),
        ("45 paid 300", "301 zahlten 46", "300 zahlten 45"),
        ("45 paid 46", "71 zahlten 82", "45 zahlten 46"),
        ("a .5 mm gap", "0,6 mm", "0,5 mm"),
        ("2 million", "20 Millionen", "2 Millionen"),
        ("2 million", "2.000 Millionen", "2 Millionen"),
        ("2 million", "2.000.001", "2.000.001"),
        ("5 km", "5.000 km", "5 km"),
        ("at 5:30 pm", "um 17:31", "um 17:31"),
    ],
)
def test_a_number_may_not_change_its_value(source, translation, repaired):
    assert compare_numbers(source, translation)
    assert with_numbers_of(source, translation) == repaired


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("2 million users", "2.000.000 Nutzer"),
        ("1,500,000 users", "1,5 Mio. Nutzer"),
        ("50k users", "50.000 Nutzer"),
        ("5 billion euros", "5.000 millones de euros"),
        ("1.2 billion euros", "1 200 millions d'euros"),
        ("a .5 mm gap", "ein Spalt von 0,5 mm"),
    ],
)
def test_a_right_number_in_another_scale_is_not_repaired(source, translation):
    assert not changed_numbers(source, translation)
    assert with_numbers_of(source, translation) == translation


def test_case_follows_the_language():
    assert uppercase("çiftçi ılık", "tr") == "ÇİFTÇİ ILIK"
    assert titlecase("iyi gün", "tr-TR") == "İyi Gün"
    assert uppercase("fine www.a.org/b", "en") == "FINE www.a.org/b"
    assert uppercase("καλημέρα", "el") == "ΚΑΛΗΜΕΡΑ"


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("&File", "Datei", "&Datei"),
        ("_Open", "Öffnen", "_Öffnen"),
        ("Save &As…", "Speichern als…", "Speichern &als…"),
        ("E&xit", "終了", "終了(&X)"),
    ],
)
def test_an_accelerator_marks_a_letter_of_the_translation(source, translation, expected):
    segment = Preparation().segment(source)
    assert segment.text == source.replace("&", "").replace("_", "")
    assert segment.restore(translation) == (expected, 0)


@pytest.mark.parametrize(
    "text", ["AT&T", "R&D", "Tom & Jerry", "mount_point", "x86_64", "__init__"]
)
def test_what_is_no_accelerator(text):
    assert without_accelerator(text) == (text, None)


def test_words_in_brackets_are_text_only_if_the_corpus_translates_them():
    preparation = Preparation(text_tags=("<empty>",))
    assert preparation.segment("<empty> <thing>").codes.codes == ["<thing>"]
    assert preparation.segment("<empty>a</empty>").codes.codes == ["<empty>", "</empty>"]


@pytest.mark.parametrize(("language", "count", "text"), SENTENCES)
def test_sentences_are_found_and_nothing_is_lost(language, count, text):
    sentences = split_sentences(text, language)
    assert len(sentences) == int(count)
    assert "".join(sentences).replace(" ", "") == text.replace(" ", "")
    assert all(sentence.count("<b>") == sentence.count("</b>") for sentence in sentences)


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("de", ["Der Speicher (engl. Memory) ist voll.", "Er (schwed. Minne, lat. Memoria) auch."]),
        ("de", ["Das gilt inkl. Steuer und zzgl. Versand gem. Vertrag.", "Danke."]),
        ("en", ["It runs anywhere, incl. Linux.", "See Eq. 4 here.", "(Really.", "It does.)"]),
        ("de", ["Der Speicher (niederl. Geheugen) ist voll.", "Danke."]),
        ("ru", ["(Правда.", "Это так.)"]),
        ("fr", ["La mémoire (angl. Memory) est pleine.", "Merci."]),
    ],
)
def test_an_abbreviation_ends_no_sentence(language, sentences):
    assert split_sentences(" ".join(sentences), language) == sentences


def test_a_wrapped_sentence_is_whole_and_is_wrapped_again():
    layout = Layout("  The dog sees\nthe cat. It runs.\n\n- One\n- Two\n", "en")
    assert layout.sentences == ["The dog sees the cat.", "It runs.", "- One", "- Two"]
    german = ["Der Hund sieht die Katze.", "Er rennt.", "- Eins", "- Zwei"]
    expected = "  Der Hund sieht\ndie Katze. Er rennt.\n\n- Eins\n- Zwei\n"
    assert layout.filled(german, "de") == expected


def test_no_line_break_goes_into_a_protected_name():
    layout = Layout("Please install the\nnew Acme Cloud Suite now.", "en", ["Acme Cloud Suite"])
    filled = layout.filled(["Installiere Acme Cloud Suite jetzt neu."], "de")
    assert "Acme Cloud Suite" in filled and filled.count("\n") == 1


def test_the_number_of_a_list_item_is_no_sentence():
    sentences = ["1. Open the app.", "2.1. Click Save."]
    assert split_sentences(" ".join(sentences), "en") == sentences


PIECES = ["The dog", "runs", ". ", " ", "\n", "\r\n", "\t", '"', "(", "<b>", "</b>", "%s", "\xa0"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_layout_keeps_its_words_edges_and_line_breaks(text):
    layout = Layout(text, "en")
    filled = layout.filled(layout.sentences, "en")
    assert "".join(filled.split()) == "".join(text.split())
    assert filled.count("\n") == text.count("\n")
    assert filled.startswith(text[: len(text) - len(text.lstrip())])
    assert filled.endswith(text[len(text.rstrip()) :])


def test_what_repeats():
    assert repeats("die Datei Datei Datei") and repeats("ist nicht da, ist nicht da")
    assert not repeats("die die Datei hat") and not repeats("1000000 ...")
