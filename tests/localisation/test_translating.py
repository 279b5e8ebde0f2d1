"""A model that has never seen a code, a number or a capital word must still return them."""

import io
import itertools
import json
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

from nmt import Translator
from nmt.cli.translate import translate
from nmt.decoding.confidence import Calibration, ConfidenceFeatures
from nmt.decoding.drafts import TranslationContext
from nmt.decoding.hypotheses import Guide, Hypothesis
from nmt.decoding.revision import Reviser, SearchResult
from nmt.decoding.search import Search
from nmt.decoding.sentences import Sentence
from nmt.errors import UserError
from nmt.models.folder import TranslationModel
from nmt.settings.decoding import Decoding
from nmt.text.code_syntax import SYMBOLS
from nmt.text.pipeline import TextPipeline
from nmt.text.repetition import repeats
from nmt.text.vocabulary import BOS, EOS
from tests.toy import random_network

PROTECTED = (Path(__file__).parent / "cases/protected.en").read_text("utf-8").splitlines()
KEPT = [
    *(["%r"], ["%(name)r"], ["%1", "%2", "%%"], ["%<count>d"], ["$name", "$HOME/.config"]),
    *(["$t(shop.item)", "$1"], ["&amp;", "&nbsp;"], ["{n, plural, one {", "} other {", "#"]),
    *(["<_:input-1/>"], ["3.14.159", "2048", "8443"], ["2013"]),
    ["https://docs.example.org/en/v2/install.html#proxy", "help@example.org"],
    [],
]
SENTENCE = "The dog sees the cat."


@pytest.fixture(scope="module")
def model(model_folder):
    return TranslationModel.load(model_folder)


def with_placeholders(text):
    return TextPipeline(*(replace(c, placeholders=True) for c in (text.source, text.target)))


@pytest.mark.parametrize("placeholders", [False, True])
def test_every_code_and_number_comes_back(model, placeholders):
    model = replace(model, text=with_placeholders(model.text)) if placeholders else model
    outputs = Translator(model).translate(PROTECTED)
    for output, kept in zip(outputs, KEPT, strict=True):
        assert all(code in output for code in kept), output


def test_a_line_with_too_many_codes_is_flagged_and_stops_no_other(model):
    translator = Translator(replace(model, text=with_placeholders(model.text)))
    (crowded,), (other,) = translator.nbest([line := "The dog" + " %s" * 501, SENTENCE], 1)
    assert (crowded.text, crowded.flags, crowded.confidence) == (line, ("untranslated",), 0)
    assert other.text == translator.translate([SENTENCE])[0]


def test_a_users_pattern_is_saved_with_the_model_and_comes_back(model, tmp_path):
    replace(model, text=model.text.prepared(protect=(r"SKU-[A-Z]+",))).save(tmp_path)
    assert "SKU-QX" in Translator(tmp_path).translate(["The dog sees SKU-QX."])[0]


def test_segments_keep_their_tags_and_layout(model):
    text = " <g1>The dog sees the cat. The <g3>cat</g3> sees</g1> the<x2/> dog.\n"
    (found,) = Translator(model).translate_segments([text])
    assert re.findall("<.*?>", found.text) == re.findall("<.*?>", text)
    assert ElementTree.fromstring(f"<r>{found.text}</r>").find("g1/g3") is not None
    assert found.text[0] + found.text[-1] == " \n" and 0 <= found.confidence < 1


def test_case_and_normal_form_change_nothing_else(model):
    translator = Translator(model)
    plain, *others = translator.translate([SENTENCE, SENTENCE.upper(), SENTENCE.title()])
    assert others == [plain.upper(), plain]
    forms = (unicodedata.normalize(form, "The café sees the cat.") for form in ("NFC", "NFD"))
    assert len({*translator.translate(forms)}) == 1


def test_sound_translations_are_as_without_corrections(model, prepared):
    sources = (prepared.folder / "dev.en").read_text("utf-8").splitlines()
    plain, corrected = (Translator(model, corrections=c).translate(sources) for c in (False, True))
    sound = [i for i, line in enumerate(plain) if not repeats(line)]  # the toy model may loop
    assert len(sound) > len(sources) / 2
    assert [corrected[i] for i in sound] == [plain[i] for i in sound]


def test_a_model_that_has_not_learnt_terms_is_made_to_use_them(model):
    (found,) = Translator(model, glossary={"DOG": "Wauwau"}).translate_segments([SENTENCE])
    assert "Wauwau" in found.text and not found.flags


def test_the_command_gives_matches_and_flags(model_folder, tmp_path, monkeypatch, capsys):
    (tmp_path / "memory.tsv").write_text(f"{SENTENCE}\tGenau so.\n")
    lines = f"{SENTENCE}\nThe dog sees the king.\nGive %r\n\n".encode()

    def printed(**options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(lines))))
        translate([model_folder], memory=[tmp_path / "memory.tsv"], threads=1, **options)
        return capsys.readouterr()

    exact, close, coded, blank = map(json.loads, printed(as_json=True).out.splitlines())
    match = {"similarity": 1, "source": SENTENCE, "target": "Genau so.", "exact": True}
    assert exact == {"translation": "Genau so.", "confidence": 1, "flags": [], "match": match}
    assert close["translation"] != "Genau so." and not close["match"]["exact"]
    assert "repaired_code" in coded["flags"] and not (coded["match"] or blank["translation"])
    assert "Review line 3: repaired code." in printed().err


def revised(text, source, outputs, **aids):
    """The translation if the search finds `outputs`, and what the search was given."""
    settings, asked = Decoding(), []

    def find(texts, n, align, guides):
        asked.extend(texts.values())
        ids = [o if isinstance(o, list) else text.target.encode(o) for o in outputs]
        found = [Hypothesis(one, -1.0 - rank) for rank, one in enumerate(ids)]
        sentences = {i: Sentence(line, [text], settings) for i, line in texts.items()}
        return {i: SearchResult(s, found, [None] * len(found)) for i, s in sentences.items()}

    context = TranslationContext([text], settings, aids.get("glossary"), aids.get("memory"))
    (best,) = Reviser(context, find, Calibration()).translate_lines({1: source}, 1, False)[1]
    return best.text, best.flags, asked[0]


LONG = "The dog sees the cat and the cat sees the dog."


@pytest.mark.parametrize(
    ("source", "outputs", "expected", "flags"),
    [
        ("A dog", ["Ein Hund Hund Hund", "Ein Hund"], "Ein Hund", ()),
        ("A dog", ["Ein Hund Hund Hund"], "Ein Hund Hund Hund", ("repetition",)),
        (LONG, ["Der", "Der Hund sieht die Katze."], "Der Hund sieht die Katze.", ()),
        (LONG, ["Der"], "Der", ("too_short",)),
        ("In 2013", ["Im 20133", "2013"], "2013", ()),
        ("In 2013", ["Im 20133"], "Im 2013", ("repaired_number",)),
        ("In 2013", ["Im Jahr"], "Im Jahr", ("changed_number",)),
        ("Set -1", ["Setze 1", "Setze \u22121"], "Setze \u22121", ()),
        ("Set -1", ["Setze 1"], "Setze 1", ("changed_number",)),
        ("Page 3 -5", ["Seite 3 bis 5"], "Seite 3 bis 5", ()),
        ("2 million", ["2.000.000"], "2.000.000", ()),
        ("&Open file", ["&Open file", "&Datei öffnen"], "&Open file", ("untranslated",)),
        ("Linux Mint", ["Linux Mint"], "Linux Mint", ()),
        ("ls --all max_size", ["ls --all max_size"], "ls --all max_size", ()),
        ("A king", ["Ein König"], "Ein König", ("missed_term",)),
    ],
)
def test_a_fault_gives_way_to_another_hypothesis_or_is_flagged(
    model, source, outputs, expected, flags
):
    assert revised(model.text, source, outputs, glossary={"king": "Zar"})[:2] == (expected, flags)


@pytest.mark.parametrize("placeholders", [False, True])
@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("♪ My love ♪", "Meine Liebe", "♪ Meine Liebe ♪"),
        ("⚠️ Hot! 👍🏽👨‍👩‍👧", "Heiß!", "⚠️ Heiß! 👍🏽👨‍👩‍👧"),
        ("1️⃣ Start 🇩🇪", "Los", "1️⃣ Los 🇩🇪"),
        ("Use the 🤗 library", "Nutze diese Bibliothek", "Nutze diese 🤗 Bibliothek"),
        ("It costs 5 €", "Es kostet 5", "Es kostet 5 €"),
        ("Save && Quit", "Sichern Ende", "Sichern && Ende"),
    ],
)
def test_signs_that_a_model_drops_are_put_back_and_flagged(
    model, placeholders, source, output, expected
):
    text = with_placeholders(model.text) if placeholders else model.text
    assert revised(text, source, [output])[:2] == (expected, ("repaired_code",))


@pytest.mark.parametrize("placeholders", [False, True])
@pytest.mark.parametrize("term", ["Acme® Cloud", "Acme Cloud"])
def test_a_term_matches_across_a_trademark_sign(model, placeholders, term):
    text = with_placeholders(model.text) if placeholders else model.text
    sign = SYMBOLS[0] if placeholders else "®"
    outputs = [f"Nimm Acme{sign} Wolke", f"Nimm Acme{sign} Cloud"]
    found = revised(text, "Use Acme® Cloud", outputs, glossary={term: term})
    assert found[:2] == ("Nimm Acme® Cloud", ())


def test_a_sign_that_a_model_copies_or_knows_is_not_flagged(model):
    assert revised(model.text, "Hot 🔥", ["🔥 Heiß"])[:2] == ("🔥 Heiß", ())
    source = replace(model.text.source, vocabulary=model.text.source.vocabulary.extended("€"))
    knowing = TextPipeline(source, model.text.target)
    assert revised(knowing, "5 €", ["5 Euro"])[:2] == ("5 Euro", ())


def test_an_emoji_changes_no_word_of_a_line_or_a_document(model, tmp_path):
    translator = Translator(model)
    plain, *others = translator.translate([SENTENCE, f"🎉 {SENTENCE}", "🎉"])
    assert others == [f"🎉 {plain}", "🎉"]
    (tmp_path / "a.txt").write_text(f"{SENTENCE} ✅\n\n♪ {SENTENCE}\n", "utf-8")
    translator.translate_files(tmp_path / "a.txt", tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_text("utf-8") == f"{plain} ✅\n\n♪ {plain}\n"


def test_a_model_reads_no_invisible_character_or_punctuation_that_it_lacks(model):
    source = "\u200fThe “dog’s” gar\xadden – 10\xa0MB…"
    text, flags, given = revised(model.text, source, ["Garten mit 10 MB"])
    assert (text, flags, given) == ("Garten mit 10\xa0MB", (), 'The "dog\'s" garden - 10 MB...')
    assert Translator(model).translate(["\u200b"]) == [""]


def test_invalid_bytes_are_not_written(model):
    broken = model.text.target.encode("Hund") + model.text.target.vocabulary.ids(["<0xC3>"])
    assert revised(model.text, "A dog", [broken])[:2] == ("Hund", ("invalid_bytes",))


def test_only_a_model_that_has_learnt_hints_is_given_them(model):
    aids = {"glossary": {"dog": "Köter"}, "memory": {"A big fog": "Ein großer Nebel"}}
    learnt = model.text.prepared(terms=True, matches=True)
    assert revised(model.text, "A big dog", ["Köter"], **aids)[2] == "A big dog"
    text, _, given = revised(learnt, "A big dog", ["␂ Köter"], **aids)
    assert (text, given) == ("Köter", "A big ␂ dog ␟ Köter ␃ ␞ Ein großer Nebel")
    assert revised(learnt, "A big cat", ["Katze"], **aids)[2] == "A big cat"  # 67% similar


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("In 2013 or 1,250.5", "Im 2013 1,250.5"),
        ("At fe80::5054:ff and IPv6", "Im fe80::5054 IPv6"),
        ("In 2013 %s", "Im 2013 %s"),
    ],
)
def test_numbers_that_a_model_cannot_write_come_back_as_codes(model, source, expected):
    text = TextPipeline.joint(replace(model.text.source, placeholders=True), "de")
    assert revised(text, source, [f"Im {SYMBOLS[0]} {SYMBOLS[1]}"])[0] == expected


@pytest.mark.parametrize(
    ("source", "output", "flags"),
    [
        ("Use MP3", "Nimm MP3 MP4", ("changed_number",)),
        ("Use x^2", "Nimm x^2+y^2", ("changed_number",)),
        ("Use two", "Nimm 2", ()),
    ],
)
def test_an_added_digit_is_flagged_unless_it_may_stand_for_a_word(model, source, output, flags):
    assert revised(model.text, source, [output])[1] == flags


@pytest.mark.parametrize(
    ("source", "read"), [("the dog sleeps.", "The dog sleeps."), ("dog sees cat", "dog sees cat")]
)
def test_only_a_whole_sentence_gets_its_first_capital(model, source, read):
    assert revised(model.text, source, ["Der Hund"])[2] == read


@pytest.mark.parametrize("seed", range(3))
def test_guided_search_gives_the_best_translation_with_the_phrase(seed):
    network, words, source = random_network(8, seed), (5, 6, 7), [5, 6]
    settings = Decoding(max_length_ratio=0.5, max_length_margin=1, length_penalty=0)
    banned = [i for i in range(8) if i not in (*words, EOS)]
    search = Search([network], [1.0], banned, settings, 1, "float32")
    found = search.guided({0: [source]}, {0: Guide(((7, 5),))})[0]

    @torch.no_grad()
    def score(ids):
        features = network(torch.tensor([[*source, EOS]]), torch.tensor([[BOS, *ids]]))[0]
        rows = torch.nn.functional.linear(features, *network.projection).log_softmax(-1)
        return sum(row[i].item() for row, i in zip(rows, [*ids, EOS], strict=True))

    every = (ids for n in (2, 3, 4) for ids in itertools.product(words, repeat=n))
    allowed = [ids for ids in every if (7, 5) in itertools.pairwise(ids)]
    assert tuple(found[0].ids) == max(allowed, key=score)
    assert found[0].log_probability == pytest.approx(score(found[0].ids), 1e-4)


def test_calibration_learns_a_linear_rule_and_is_stored(tmp_path):
    rng, languages = np.random.default_rng(1), ("en", "de")
    evidence = [
        ConfidenceFeatures(*row) for row in rng.random((2000, len(ConfidenceFeatures._fields)))
    ]
    chrf = [20 + 40 * one.agreement + 20 * one.probability for one in evidence]
    Calibration.fit(evidence, chrf).save(tmp_path, languages)
    confidences = [*map(Calibration.load(tmp_path, languages).confidence, evidence)]
    assert confidences == pytest.approx(np.array(chrf) / 100, abs=0.01)
    Calibration(0.5, [0.5], [0.4]).save(tmp_path, languages)  # as if it knew less evidence
    assert (
        Calibration.load(tmp_path, languages).confidence(evidence[0]._replace(probability=1)) == 0.7
    )
    (tmp_path / "confidence.en-de.json").write_text('{"format": 1}')
    with pytest.raises(UserError, match="damaged"):
        Calibration.load(tmp_path, languages)
