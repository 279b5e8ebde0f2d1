"""`nmt align` and `nmt similarity`, and what they are built on."""

import json
from random import Random

import docx
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from nmt.alignment.sentences import read_sentences
from nmt.alignment.threshold import choose_threshold
from nmt.cli import app
from nmt.corpus.formats.units import Request
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.errors import UserError
from tests.alignment.documents import ENGLISH, GERMAN, made_up, sentence

EN_DE = ("--source", "en", "--target", "de")
WITHOUT = (*EN_DE, "--encoder", "none")


def nmt(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def write(folder, document, between="\n", encoding="utf-8"):
    files = folder / "a.txt", folder / "b.txt"
    for file, sentences in zip(files, document, strict=True):
        file.write_text(between.join(sentences) + between, encoding, newline="")
    return files


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_json_has_every_link_by_line_numbers(tmp_path, end, encoding):
    document, links = made_up([(1, 1), (1, 2), (1, 1), (0, 1), (1, 1), (2, 1)])
    done = nmt("align", *write(tmp_path, document, end, encoding), *WITHOUT, "--presplit", "--json")
    found = [*map(json.loads, done.stdout.splitlines())]
    assert [(one["source"], one["target"]) for one in found] == [([*a], [*b]) for a, b in links]
    assert "Kept 5 of 5" in done.stderr and "without a counterpart: 1" in done.stderr


def test_blank_lines_are_numbered_and_change_no_link(tmp_path):
    source, target = made_up([(1, 1), (2, 1)])[0]
    plain, spaced = (
        nmt("align", *write(tmp_path, (source, target), end), *WITHOUT, "--presplit", "--json")
        for end in ("\n", "\n \n")
    )
    expected = plain.stdout.replace("[1, 2]", "[2, 4]").replace("[1]", "[2]")
    assert spaced.stdout == expected and "[2, 4]" in expected


@pytest.mark.parametrize("name", ["pairs.tsv", "pairs.tmx"])
def test_a_file_for_review_reads_back_as_a_corpus(tmp_path, name):
    source = ['"Baba dodo," keka.', "=SUM(1) gigo & <lulo> mama.", '"Nino papa riro"', "-5 soso."]
    target = [f"{text} ja" for text in source]
    nmt(
        "align",
        *write(tmp_path, (source, target)),
        *WITHOUT,
        "--presplit",
        "--output",
        tmp_path / name,
    )
    read = CorpusReader([[Source.at(tmp_path / name)]], Request("en", "de"))
    assert [(unit.source, *unit.targets) for unit in read] == [*zip(source, target, strict=True)]
    assert "a.txt" in (text := (tmp_path / name).read_text()) and '"=SUM' not in text


def test_auto_says_when_it_does_without_an_encoder(tmp_path, monkeypatch):
    files = write(tmp_path, made_up([(1, 1)] * 3)[0], " ")
    done = nmt("align", *files, "--source", "es", "--target", "aym")
    assert "LaBSE lacks aym" in done.stderr and len(done.stdout.splitlines()) == 3

    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    assert "without an encoder" in nmt("align", *files, *EN_DE).stderr
    with pytest.raises(UserError, match="no network"):
        nmt("align", *files, *EN_DE, "--encoder", "hf:a/b")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF", "no format that nmt can align"),
        ("a.md", b"```\ncode\n```\n", "has no text"),
        ("a.txt", "Größe".encode("cp1252"), "line 1: not UTF-8"),
        ("a.docx", b"PK", "a.docx"),
        ("missing.md", None, "missing.md"),
    ],
)
def test_bad_documents_are_named(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        nmt("align", tmp_path / name, tmp_path / name, *WITHOUT)


def test_documents_in_the_wrong_languages_are_named(tmp_path):
    english, german = write(tmp_path, (ENGLISH, GERMAN), "\n\n")
    assert "Warning" not in nmt("align", english, german, *WITHOUT).stderr
    copied = nmt("align", english, english, *WITHOUT).stderr
    assert "a.txt is given as de, but seems to be in en" in copied
    with pytest.raises(UserError, match="swapped"):
        nmt("align", german, english, *WITHOUT)


def test_a_warning_says_when_little_was_aligned(tmp_path):
    source, target = made_up([(1, 1)] * 2 + [(1, 0)] * 12)[0]
    done = nmt("align", *write(tmp_path, (source, target)), *WITHOUT, "--presplit")
    assert "little was aligned" in done.stderr


def test_tmx_has_codes_for_languages_that_are_given_by_name(tmp_path):
    options = "--source", "English", "--target", "de_AT", "--encoder", "none", "--output"
    nmt("align", *write(tmp_path, (ENGLISH, GERMAN), "\n\n"), *options, tmp_path / "a.tmx")
    assert 'lang="en"' in (text := (tmp_path / "a.tmx").read_text()) and 'lang="de-AT"' in text


@pytest.mark.parametrize(
    ("command", "message"), [("align", "is a folder"), ("similarity", "`none` cannot be used")]
)
def test_what_the_commands_do_not_take(tmp_path, command, message):
    with pytest.raises(UserError, match=message):
        nmt(command, tmp_path, tmp_path, *WITHOUT)


FORMATS = {
    "a.md": "# Größe\n\nRuf `f(x)` auf. Dann **warte**\nkurz.\n\n```\ncode\n```\n",
    "a.html": "<h1>Gr&ouml;ße</h1><p>Ruf <code>f(x)</code> auf. Dann <b>warte</b> kurz.<img></p>",
    "a.txt": "Größe\r\n\r\nRuf f(x) auf. Dann warte\r\nkurz.\r\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nGröße\n\n2\n00:01:03,000 --> 00:01:04,000\n"
    "Ruf f(x) auf.\n\n3\n00:01:05,000 --> 00:01:06,000\nDann <i>warte</i>\nkurz.\n",
    "a.po": 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Size"\nmsgstr "Größe"\n\nmsgid "No"\n'
    'msgstr ""\n\nmsgid "Call it."\nmsgstr "Ruf f(x) auf. Dann warte kurz."\n',
    "a.xlf": '<xliff version="1.2"><file source-language="en" target-language="de"><body>'
    '<trans-unit id="1"><source>Size</source><target>Größe</target></trans-unit><trans-unit id="2">'
    "<source>Call.</source><target>Ruf f(x) auf. Dann warte kurz.</target></trans-unit>"
    "</body></file></xliff>",
    "a.docx": None,
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_sentences(tmp_path, name):
    expected = ["Größe", "Ruf f(x) auf.", "Dann warte kurz."]
    if FORMATS[name]:
        (tmp_path / name).write_text(FORMATS[name], "utf-8", newline="")
    else:
        (document := docx.Document()).add_heading(expected[0])
        document.add_paragraph(" ".join(expected[1:]))
        document.save(tmp_path / name)
    assert read_sentences(Source.at(tmp_path / name), "de") == expected
    if name in ("a.po", "a.xlf"):
        assert read_sentences(Source.at(tmp_path / name), "en")[0] == "Size"


@pytest.mark.parametrize("pooling", ["cls_token", "mean_tokens"])
def test_a_batch_is_encoded_as_each_sentence_alone_by_transformers(tmp_path, pooling):
    from nmt.alignment.encoder import Encoder
    from tests.public.tiny_encoder import hf, write_encoder

    folder, texts = write_encoder(tmp_path, pooling=pooling), ["A longer one, here.", "Hi", "Hi"]
    tokenizer, network = (
        hf.BertTokenizer.from_pretrained(folder),
        hf.BertModel.from_pretrained(folder),
    )
    for text, found in zip(texts, Encoder(folder, "cpu").encode(texts), strict=True):
        states = network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach()
        vector = torch.tanh(
            (states[0] if pooling == "cls_token" else states.mean(0)).flip(0) + 0.01
        )
        assert torch.allclose(found.sentence, vector / vector.norm(), atol=1e-5)
        assert len(found.words) == len(tokenizer.tokenize(text))
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match="cannot be loaded as a sentence encoder"):
        Encoder(folder, "cpu")


def test_similarity_prints_a_score_for_each_pair(tmp_path, encoder_folder):
    one, other = sentence(rng := Random(0)), sentence(rng)
    files = write(tmp_path, ([f"{one} 120"] * 4, [f"{one} 120", f"{one} 450", "", f"{other} 7"]))
    done = nmt("similarity", *files, *EN_DE, "--encoder", encoder_folder)
    same, wrong_number, empty, unrelated = map(float, done.stdout.splitlines())
    assert same > 0.9 > 0.25 > wrong_number > unrelated > empty == 0


@pytest.mark.parametrize("share", [0, 0.1, 0.7])
@pytest.mark.parametrize("centre", [-4, 1, 4])
def test_the_threshold_separates_whatever_the_share_and_the_scale(share, centre):
    rng = np.random.default_rng(0)
    sound, misaligned, wrong = (
        1 / (1 + np.exp(-rng.normal(mean, 1, int(count))))
        for mean, count in (
            (centre, 4000 * (1 - share)),
            (centre - 6, 4000 * share),
            (centre - 6, 4000),
        )
    )
    limit = choose_threshold(np.concatenate([sound, misaligned]), wrong)
    assert np.mean(sound < limit) < 0.01 and np.sum(misaligned >= limit) <= 0.02 * len(misaligned)


@pytest.mark.slow
def test_a_real_encoder_from_the_hub(tmp_path):
    source = ["The dog sleeps.", "It rains all day.", "We went to the station.", "I like tea."]
    files = write(
        tmp_path, (source, ["Der Hund schläft.", "Wir gingen zum Bahnhof.", "Ich mag Tee."])
    )
    name = "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    done = nmt("align", *files, *EN_DE, "--presplit", "--json", "--encoder", name)
    assert [json.loads(line)["target"] for line in done.stdout.splitlines()] == [[0], [], [1], [2]]
