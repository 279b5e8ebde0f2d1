"""The lexical shortlist, against IBM Model 1 written out plainly and against CTranslate2."""

import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy import sparse

from nmt import Translator
from nmt.data import shortlist
from nmt.data.binarized import Sentences, read_binarized
from nmt.data.shortlist import Shortlist, learn_shortlist, translation_table
from nmt.models.ctranslate2 import export
from nmt.models.folder import TranslationModel
from nmt.settings.decoding import Decoding
from nmt.text.vocabulary import EOS, PLACEHOLDERS, Vocabulary


def plain_step(pairs, table):
    counts = defaultdict(Counter)
    for source, target in pairs:
        for t in target:
            for s in source:
                counts[s][t] += table[s, t] / sum(table[other, t] for other in source)
    found = np.zeros_like(table)
    for s, row in counts.items():
        found[s, [*row]] = np.array([*row.values()]) / row.total()
    return found


@pytest.mark.parametrize("seed", range(3))
def test_each_iteration_is_ibm_model_1s(seed, monkeypatch):
    monkeypatch.setattr(shortlist, "_PAIRS_AT_ONCE", 7)
    rng = Random(seed)
    pairs = [[rng.choices(range(9), k=rng.randint(1, 5)) for _ in "st"] for _ in range(30)]
    sides = [
        sparse.csr_array(np.array([np.bincount(pair[i], minlength=9) for pair in pairs], float))
        for i in (0, 1)
    ]
    before, after = (translation_table(*sides, n).toarray() for n in (1, 2))
    np.testing.assert_allclose(after, plain_step(pairs, before), atol=1e-6)


def test_a_token_allows_its_translation_and_itself_in_any_place_of_a_word(monkeypatch):
    monkeypatch.setattr(shortlist, "_FREQUENT", 1)
    monkeypatch.setattr(shortlist, "_TRANSLATIONS", 1)
    words = ["▁the", "▁dog", "▁cat", "▁Ada", "▁das", "▁Hund", "▁Katze", "Ada"]
    table = Vocabulary.from_pieces(words)
    the, dog, cat, ada, das, hund, katze, inner = table.ids(words)
    pairs = [([the, dog], [das, hund]), ([the, cat], [das, katze]), ([the], [das])]
    found = learn_shortlist([[tuple(map(Sentences.of, zip(*pairs, strict=True)))]], table)
    assert found.always == [EOS, *PLACEHOLDERS, das]
    assert [found.by_source[i] for i in (dog, cat)] == [[dog, hund], [cat, katze]]
    assert found.by_source[ada] == found.by_source[inner] == [ada, inner]  # never seen in training


def test_a_name_can_be_spelt_inside_a_word_where_it_has_no_token_of_its_own(monkeypatch):
    monkeypatch.setattr(shortlist, "_FREQUENT", 1)
    table = Vocabulary.from_pieces(["▁a", "▁Boston", "B", "oston", "x"])
    a, name, *parts, _ = table.ids(["▁a", "▁Boston", "B", "oston", "x"])
    found = learn_shortlist([[(Sentences.of([[a]]), Sentences.of([[a]]))]], table)
    assert found.by_source[name] == [name, *parts]


@pytest.fixture(scope="module")
def model(model_folder):
    return replace(TranslationModel.load(model_folder), decoding=Decoding())


def test_a_learnt_shortlist_changes_no_translation_of_the_toy_language(
    model, prepared, tmp_path, monkeypatch
):
    monkeypatch.setattr(shortlist, "_FREQUENT", 10)
    learnt = learn_shortlist([[read_binarized(prepared.binarized)]], model.text.target.vocabulary)
    export(model, "float32", tmp_path / "short", learnt)
    export(model, "float32", tmp_path / "whole")
    lines = (prepared.folder / "train.en").read_text().splitlines()[:40]
    short, whole = (Translator(tmp_path / n, method="greedy") for n in ("short", "whole"))
    assert short.translate(lines) == whole.translate(lines)


@pytest.mark.parametrize("method", ["greedy", "beam"])
def test_a_term_that_the_shortlist_lacks_is_found_without_it(model, tmp_path, method):
    vocabulary, source = model.text.target.vocabulary, ["The dog sleeps."]
    blocked = {*model.text.target.encode("Hund")}
    allowed = [EOS, *(i for i in range(vocabulary.reserved, len(vocabulary)) if i not in blocked)]
    export(model, "float32", tmp_path / "export", Shortlist(allowed, {}))
    assert "Hund" not in Translator(tmp_path / "export", method=method).translate(source)[0]
    with_term = Translator(tmp_path / "export", method=method, glossary={"dog": "Hund"})
    assert with_term.translate(source) == Translator(model, method=method).translate(source)


def test_an_export_translates_without_importing_torch(model, tmp_path):
    export(model, "int8", tmp_path / "export")
    program = "import sys; sys.modules['torch'] = None; from nmt.cli import main; main()"
    command = [sys.executable, "-c", program, "translate", tmp_path / "export", "--threads", "1"]
    done = subprocess.run(command, input="The dog sleeps.\n", capture_output=True, text=True)
    (expected,) = Translator(tmp_path / "export").translate(["The dog sleeps."])
    assert (done.stderr, done.stdout) == ("", f"{expected}\n")
