import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.characters import fingerprint
from nmt.corpus.cleaning import VERDICTS, Cleaned
from nmt.corpus.stored import StoredCorpus
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.settings.cleaning import Cleaning
from tests.corpus.samples import pairs
from tests.toy import store_rows

ENGLISH = "The children are playing in the garden behind the old house."
GERMAN = "Die Kinder spielen im Garten hinter dem alten Haus."
FRENCH = "Les enfants jouent dans le jardin derrière la vieille maison."
JUDGED = {
    (ENGLISH, GERMAN): "kept",
    ("It's 3:30.", "Es ist 3.30 Uhr."): "kept",
    ("I have 2 dogs and 1,000 fish.", "Ich habe zwei Hunde und 1.000 Fische."): "kept",
    (
        '<a href="https://example.org/1/2">Open</a>',
        '<a href="https://example.org/3">Öffnen</a>',
    ): "kept",
    ("Hi.", "Guten Tag!"): "kept",
    ("", GERMAN): "empty",
    ("word " * 500, "Wort " * 500): "length",
    (ENGLISH, ENGLISH.upper()[:-1]): "copies",
    ("12 34 56 78 90 ab", "12-34-56-78-90 cd"): "letters",
    ("Two men.", "@@"): "letters",
    ("Yes.", GERMAN): "ratio",
    ("He was born in 1975.", "Er wurde 1968 geboren."): "numbers",
    (ENGLISH, FRENCH): "language",
    (GERMAN, ENGLISH): "language",
}


def cleaned(tmp_path, rows, source="en", target="de", **settings):
    corpus = StoredCorpus(store_rows(tmp_path / "corpus", rows))
    return Cleaned(corpus, Direction(source=source, target=target), Cleaning(**settings))


def test_each_filter_catches_its_own(tmp_path):
    found = cleaned(tmp_path, [*JUDGED, (ENGLISH, GERMAN)])
    assert [VERDICTS[code] for code in found.verdicts] == [*JUDGED.values(), "duplicates"]
    assert list(found.kept()) == [row for row, verdict in JUDGED.items() if verdict == "kept"]
    assert found.samples()["ratio"] == [(11, ("Yes.", GERMAN))]


def test_a_filter_can_be_skipped(tmp_path):
    found = cleaned(tmp_path, list(JUDGED), skip=["language", "ratio"])
    assert found.counts["kept"] == 8 and "language" not in found.counts


@pytest.mark.parametrize(
    ("language", "translation"),
    [
        ("zh", "孩子们在老房子后面的花园里玩。"),
        ("ja", "子供たちは古い家の裏の庭で遊んでいる。"),
        ("ja", "子供達庭遊戯中"),
        ("th", "เด็กๆ กำลังเล่นอยู่ในสวนหลังบ้านเก่า"),
        ("hi", "बच्चे पुराने घर के पीछे बगीचे में खेल रहे हैं।"),
        ("gsw", "D Chind spiled im Garte hinder em alte Huus."),
        ("pcm", "The pikin dem dey play for the garden wey dey behind the old house."),
        ("bs", "Djeca se igraju u vrtu iza stare kuće."),
    ],
)
def test_other_scripts_and_unknown_languages_are_safe(tmp_path, language, translation):
    assert not cleaned(tmp_path, [(ENGLISH, translation)], target=language).dropped


def test_swapped_sides_are_a_warning(tmp_path):
    found = cleaned(tmp_path, [(f"{GERMAN} {i}", f"{ENGLISH} {i}") for i in range(60)])
    assert "given as en seems to be de" in found.warnings[0] and "swapped" in found.warnings[0]


@pytest.mark.parametrize(
    ("name", "language", "most"),
    [
        ("tatoeba/cmn.txt", "zh", 0.005),
        ("tatoeba/jpn.txt.gz", "ja", 0.01),
        ("formats/mafand.en-hau.tsv", "ha", 0.08),
    ],
)
def test_real_corpora_lose_little(public_data, tmp_path, name, language, most):
    rows = pairs(public_data / name, target=language)[::3]
    assert sum(cleaned(tmp_path, rows, target=language).dropped.values()) < most * len(rows)


@given(st.text(st.characters(max_codepoint=0x1000), max_size=12))
def test_a_fingerprint_is_the_folded_letters_marks_and_digits(line):
    folded = unicodedata.normalize("NFKC", line).casefold()
    if all(unicodedata.category(c) != "Cn" for c in folded):  # regex knows a later Unicode
        kept = "".join(c for c in folded if unicodedata.category(c)[0] in "LMN")
        assert fingerprint(line) == (kept or line)


@pytest.mark.parametrize(
    "row",
    [
        *[(text, text) for text in ("URL: %s", "GPU", "%s (%d)", "2013", "San Marino", "Status")],
        *[(text, text) for text in ("https://example.org/a/b", "<b>Version: </b>", "gnome-shell")],
        ("12,500", "12.500"),
        ("WINS Server", "WINS-Server"),
        ("Configure virtual hosts", "Virtuelle Hosts konfigurieren"),
        ("Collision Visibility Mode", "Kollisionssichtbarkeitsmodus"),
        ("Authentication Configuration", "Authentifizierungskonfiguration"),
        ("Start or stop the mail service", "Mail Service starten oder stoppen"),
    ],
)
def test_what_teaches_copying_or_only_looks_foreign_is_kept(tmp_path, row):
    assert not cleaned(tmp_path, [row]).dropped


@pytest.mark.parametrize(
    "text",
    ["Open the file", "Could not read %s", "THE DOG IS ASLEEP", "孩子们在花园里玩。", "Cancel"],
)
def test_untranslated_text_is_still_a_copy(tmp_path, text):
    shown = [("Cancel the job", "Auftrag abbrechen"), ("Cancel all", "Alle abbrechen")]
    assert cleaned(tmp_path, [*shown, (text, text)]).dropped == {"copies": 1}


def test_a_short_line_is_dropped_in_a_language_that_the_corpus_has_much_of(tmp_path):
    short = ("They are in the garden.", "Ils sont dans le jardin avec nous.")
    rows = [(f"{ENGLISH} {i}", f"{FRENCH if i < 12 else GERMAN} {i}") for i in range(30)]
    assert cleaned(tmp_path / "mixed", [*rows, short]).dropped == {"language": 13}
    assert not cleaned(tmp_path / "sound", [*rows[12:], short]).dropped


def case(name, language):
    return pairs(Path(__file__).with_name("cases") / name, target=language)


@pytest.mark.parametrize(("language", "first"), [("sr-Latn", 0), ("sr-Cyrl", 1), ("srp_Cyrl", 1)])
def test_text_in_another_script_than_the_stated_one_is_dropped(tmp_path, language, first):
    rows = case("two-scripts.en-sr.tsv", "sr")
    found = cleaned(tmp_path, rows, target=language)
    assert (list(found.kept()), found.dropped) == (rows[first::2], {"script": 2})


def test_chinese_scripts_are_told_apart_and_names_are_no_other_script(tmp_path):
    rows = [
        ("They are students.", "他们都是学生。"),
        ("Open Windows Media.", "打开 Windows Media。"),
    ]
    found = cleaned(tmp_path, [*rows, ("They are students.", "他們都是學生。")], target="zh-Hans")
    assert list(found.kept()) == rows


def test_a_mixture_of_scripts_is_a_warning_where_none_is_stated(tmp_path):
    rows = case("two-scripts.en-sr.tsv", "sr")
    found = cleaned(tmp_path / "mixed", rows, target="sr")
    assert not found.dropped and "mixes scripts" in found.warnings[0]
    assert not cleaned(tmp_path / "plain", rows[::2], target="sr").warnings


@pytest.mark.parametrize(
    ("languages", "row"),
    [
        (("en", "zh"), ("Hi.", "你好。")),
        (("ja", "en"), ("走れ！", "Run!")),
        (("zh", "ja"), ("他们是学生。", "彼らは学生です。")),
    ],
)
def test_sides_in_each_others_scripts_are_refused(tmp_path, languages, row):
    assert not cleaned(tmp_path / "right", [row], *languages).dropped
    with pytest.raises(UserError, match="swapped"):
        cleaned(tmp_path / "swapped", [row[::-1]], *languages)


def test_canonically_equivalent_pairs_are_duplicates(tmp_path):
    rows = case("two-forms.en-vi.tsv", "vi")
    assert rows[0] != rows[1] and cleaned(tmp_path, rows, target="vi").dropped == {"duplicates": 1}


def test_entities_and_doubly_encoded_text_are_repaired_and_counted(tmp_path):
    rows = case("entities.en-fr.tsv", "fr")
    found = cleaned(tmp_path / "on", rows, target="fr")
    assert [target for _, target in found.kept()] == [
        "C'est la fin de la journée.",
        "L'école est à côté de l'église.",
        'Il a dit "oui" à cette offre.',
        "L'eau est froide aujourd'hui.",
        "L'été a été très chaud cette année.",
    ]
    assert found.repaired == {"entities": 3, "double_encoding": 1}
    unrepaired = cleaned(tmp_path / "off", rows, target="fr", skip=["repairs"])
    assert (list(unrepaired.kept()), unrepaired.dropped) == (rows[:4], {"garbled": 1})


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("Cut &amp; paste", "Couper &amp; coller"), "Couper &amp; coller"),
        (("Open &brandName; now", "Ouvrir &brandName;"), "Ouvrir &brandName;"),
        (("Salt & pepper", "Sel &amp;amp; poivre"), "Sel & poivre"),
        (("It&#39;s summer", "C&#39;est l&#x27;&eacute;t&eacute;"), "C'est l'été"),
        (("It is summer .", "C&apos; est l&apos; été ."), "C&apos; est l&apos; été ."),  # Moses
        (("It is summer", "C’est l’été".encode().decode("cp1252")), "C’est l’été"),
        (("It is summer", "C'est l'\ufffdt\ufffd"), None),
    ],
)
def test_markup_on_both_sides_stays_and_lost_characters_are_dropped(tmp_path, row, expected):
    kept = [target for _, target in cleaned(tmp_path, [row], target="fr").kept()]
    assert kept == ([expected] if expected else [])


def test_a_repaired_pair_is_still_excluded(tmp_path):
    corpus, held_out = (
        StoredCorpus(store_rows(tmp_path / name, [row]))
        for name, row in (("train", ("Summer", "L&apos;été")), ("test", ("The summer", "L'été")))
    )
    assert Cleaned(corpus, Direction("en", "fr"), Cleaning(), [held_out]).dropped == {"excluded": 1}
