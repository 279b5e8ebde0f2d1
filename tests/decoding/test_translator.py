"""Ensembles, scores of given pairs, alignments and unknown words."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import CHRF

from nmt import Translator
from nmt.decoding.alignments import links
from nmt.decoding.drafts import Draft
from nmt.decoding.hypotheses import Hypothesis
from nmt.decoding.mbr import pairwise_chrf
from nmt.decoding.search import Search
from nmt.errors import UserError
from nmt.models.ensemble import Ensemble
from nmt.models.folder import TranslationModel
from nmt.models.transformer import Transformer
from nmt.settings.decoding import Decoding
from nmt.text.codec import Codec
from nmt.text.pipeline import TextPipeline
from nmt.text.subwords import Words
from nmt.text.vocabulary import BOS, EOS, UNK, Vocabulary
from tests.toy import random_network

SHAPE = {
    "name": "transformer",
    "encoder_layers": 2,
    "decoder_layers": 2,
    "width": 16,
    "feed_forward": 24,
    "heads": 2,
}


def word_model(source="a b c", target="x y z", seed=0, tokenization="none"):
    codecs = [
        Codec(language, tokenization, Words(), Vocabulary.from_pieces(Words().split(words)))
        for language, words in (("en", source), ("de", target))
    ]
    sizes = {
        "source_vocabulary_size": len(codecs[0].vocabulary),
        "vocabulary_size": len(codecs[1].vocabulary),
    }
    network = random_network(seed=seed, **sizes)
    return TranslationModel(SHAPE | sizes, network, TextPipeline(*codecs), Decoding())


def probabilities(model, source, target):
    """Of each token of the target, by plain teacher forcing."""
    ids, gold = model.text.encode_pair(source, target)
    features = model.network(torch.tensor([[*ids, EOS]]), torch.tensor([[BOS, *gold]]))[0]
    rows = torch.nn.functional.linear(features, *model.network.projection).softmax(-1)
    return [row[i].item() for row, i in zip(rows, [*gold, EOS], strict=True)]


def test_an_ensemble_is_the_weighted_mean_of_probabilities(tmp_path):
    models = word_model(), word_model("c a d e", seed=1)  # each reads the source in its own way
    for name, model in zip("ab", models, strict=True):
        model.save(tmp_path / name)
    together = Translator([tmp_path / "a", tmp_path / "b"], weights=[3, 1], max_length_margin=1)
    found = together.nbest(["a d"], 3)[0]
    for translation in found:
        one, other = (probabilities(model, "a d", translation.text) for model in models)
        expected = sum(math.log(0.75 * p + 0.25 * q) for p, q in zip(one, other, strict=True))
        assert translation.log_probability == pytest.approx(expected, abs=1e-4)
        assert together.score([("a d", translation.text)]) == pytest.approx([expected], abs=1e-4)

    Ensemble.load([tmp_path / "a", tmp_path / "b"], [3, 1]).save(tmp_path / "both")
    assert Translator(tmp_path / "both", max_length_margin=1).nbest(["a d"], 3)[0] == found


@pytest.mark.parametrize("beam", [3, 5])  # 5 is the default, which must not be taken for unset
def test_a_beam_turns_a_greedy_model_to_beam_search(beam):
    greedy = replace(word_model(), decoding=Decoding(method="greedy"))
    expected = Translator(word_model(), beam=beam).nbest(["a b"], beam)
    assert Translator(greedy, beam=beam).nbest(["a b"], beam) == expected


@pytest.mark.parametrize("method", [{}, {"method": "beam"}])
def test_an_option_of_another_search_is_not_ignored_in_silence(method, caplog):
    Translator(word_model(), top_k=Decoding().top_k, **method)
    assert "`top_k` has no effect with the method beam" in caplog.text


def test_an_option_of_another_search_is_refused_with_the_methods_that_use_it():
    with pytest.raises(UserError, match=r"^top_k: has no effect .* use the method top_k or mbr$"):
        Translator(word_model(), top_k=3)


def test_the_coldest_sampling_is_greedy_search_and_the_hottest_still_translates():
    lines = ["a b", "c a d"]
    cold = Translator(word_model(), method="sampling", temperature=1e-50)
    assert cold.translate(lines) == Translator(word_model(), method="greedy").translate(lines)
    hot = Translator(word_model(), method="sampling", temperature=1e300)
    assert all(math.isfinite(best.score) for (best,) in hot.nbest(lines, 1))


@pytest.mark.parametrize("method", ["beam", "greedy", "sampling", "top_k", "mbr"])
def test_a_section_of_settings_is_taken_without_a_warning(method, caplog):
    Translator(word_model(), **Decoding(method=method).options())
    assert not caplog.text


def test_a_word_inside_a_code_gets_no_link():
    attention = np.array([[0.1, 0.9], [0.2, 0.8]], "float32")
    assert links(attention, [0, 1], [0, 2]) == [(1, 0), (1, 2)]


def test_members_that_do_not_fit_are_both_named(tmp_path):
    word_model().save(tmp_path / "a")
    word_model(target="x z y").save(tmp_path / "b")
    with pytest.raises(UserError, match=r"/a and .*/b have different target vocabularies"):
        Translator([tmp_path / "a", tmp_path / "b"])
    with pytest.raises(UserError, match="one positive number for each model, which is 2 in all"):
        Translator([tmp_path / "a"] * 2, weights=[1])


@pytest.mark.parametrize("right_to_left", [False, True])
def test_unknown_words_and_alignments_follow_attention(monkeypatch, right_to_left):
    model = word_model("a b ￭,", "x ￭!", tokenization="moses")
    model = replace(model, text=model.text.written(right_to_left))
    x, mark = model.text.target.encode_tokenized("x ￭!")
    # "a Zed, b" is a, Zed, the comma and b. EOS draws most attention, as it often does.
    order = model.text.target.in_reading_order
    attention = torch.eye(5)[[*order([3, 1, 2]), 4]] * 0.3 + torch.eye(5)[4] * 0.7
    monkeypatch.setattr(Transformer, "attention", lambda *_: attention[None])
    monkeypatch.setattr(
        Search, "__call__", lambda *_: {1: [Hypothesis(order([x, UNK, mark]), -1.0)]}
    )

    assert Translator(model).translate(["a Zed, b"]) == ["x ⁇!"]
    ((found,),) = Translator(model, replace_unknown=True).nbest(["a Zed, b"], 1, align=True)
    assert (found.text, found.alignment) == ("x Zed!", [(1, 1), (2, 0)])


def test_an_ensemble_aligns_by_its_first_member_with_attention(tmp_path, monkeypatch):
    for name, model in {"blind": word_model("c a d e", seed=1), "seeing": word_model()}.items():
        model.save(tmp_path / name)

    def aligned(*names):
        translator = Translator([tmp_path / name for name in names], max_length_margin=1)
        blind = translator._networks.models.members[names.index("blind")].network
        monkeypatch.setattr(blind, "attention", lambda *_: None)
        return [(t.text, t.alignment) for t in translator.nbest(["a b c"], 3, align=True)[0]]

    assert aligned("blind", "seeing") == aligned("seeing", "blind")
    assert any(links for _, links in aligned("blind", "seeing"))


def test_running_text_keeps_the_white_space_around_its_lines(monkeypatch):
    monkeypatch.setattr(
        Draft, "direct_translation", property(lambda draft: draft.segment.source.upper())
    )
    text = "  One dog. Two cats. \r\n \r\n\tThree\n"
    assert Translator(word_model()).translate_texts([text, ""]) == [text.upper(), ""]


def test_requests_that_mean_nothing_are_refused(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="at least one translation"):
        Translator(word_model()).nbest(["a"], 0)
    monkeypatch.setattr("nmt.decoding.translator.is_export", lambda _: True)
    for model in (tmp_path, word_model()):
        with pytest.raises(UserError, match="weights: is only for an ensemble"):
            Translator(model, weights=[1])


def test_a_trained_models_alignments_are_mostly_right(model_folder):
    ((found,),) = Translator(model_folder).nbest(["The dog sees a cat."], 1, align=True)
    assert sorted(target for _, target in found.alignment) == list(range(len(found.text.split())))
    assert (1, 1) in found.alignment


@pytest.mark.parametrize(
    ("words", "joined"), [("Hun@@ de bel@@", "Hunde bel"), ("▁Hun de ▁bel", "Hunde bel")]
)
def test_segmented_text_is_rejoined(words, joined):
    codec = word_model(target=words, tokenization="segmented").text.target
    assert len(codec.encode(words)) == 3 and codec.decode(codec.encode(words)) == joined


@given(st.lists(st.text("ab ", max_size=9), min_size=1, max_size=4))
def test_pairwise_chrf_is_sacrebleus(texts):
    expected = [CHRF().sentence_score(one, [other]).score for one in texts for other in texts]
    assert pairwise_chrf(texts).flatten().tolist() == pytest.approx(expected, abs=1e-3)


def test_minimum_bayes_risk_takes_the_sample_that_agrees_best(model_folder):
    source, how = ["The old dog sees a cat in the garden."], {"temperature": 2, "seed": 3}
    samples = [t.text for t in Translator(model_folder, method="top_k", **how).nbest(source, 8)[0]]
    gains = {
        one: sum(CHRF().sentence_score(one, [other]).score for other in samples) for one in samples
    }
    assert len(gains) > 3
    assert Translator(model_folder, method="mbr", samples=8, **how).translate(source) == [
        max(gains, key=gains.get)
    ]
