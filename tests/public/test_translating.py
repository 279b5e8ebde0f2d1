"""Each family of Hugging Face models, against transformers' own `generate`."""

import json
import re
import shutil
from dataclasses import replace

import pytest
import torch

from nmt import Translator
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.text.huggingface import OFFSET
from nmt.text.pipeline import TextPipeline
from tests.localisation.test_translating import revised
from tests.public.tiny import FAMILIES
from tests.toy import run_stage

LINES = ["The dog sleeps.", "A small cat sees the old man in the garden.", "The woman reads."]
# These models have random weights, so corrections would replace most of what they write.
SHORT = {"max_length_ratio": 0.001, "max_length_margin": 7, "corrections": False}


@pytest.mark.parametrize("family", FAMILIES)
def test_greedy_search_gives_what_generate_does(tiny, family, tmp_path):
    translator = Translator(tiny(family).configured(tmp_path), method="greedy", **SHORT)
    expected = tiny(family).generate(LINES, 7)
    assert translator.translate(LINES) == expected
    assert all(expected) and len(set(expected)) > 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pair_has_the_probability_that_transformers_gives_it(tiny, family, tmp_path):
    (tokenizer, model), expected = tiny(family).load(), []
    pairs = [(LINES[0], "Der Hund schläft."), (LINES[1], "Eine kleine Katze sieht den Mann.")]
    code = [*tiny(family).code_ids(tokenizer).values()]
    for source, target in pairs:
        ids = tiny(family).inputs(tokenizer, source).input_ids
        lead = "" if model.config.is_encoder_decoder else " "
        gold = tokenizer(text_target=lead + target, add_special_tokens=False).input_ids
        if model.config.is_encoder_decoder:
            start = [] if family == "mbart25" else [model.config.decoder_start_token_id]
            logits = model(ids, decoder_input_ids=torch.tensor([start + code + gold])).logits
        else:
            logits = model(torch.cat([ids, torch.tensor([gold])], dim=1)).logits
        gold.append(tokenizer.eos_token_id)
        expected.append(
            logits[0, -len(gold) :].log_softmax(-1)[range(len(gold)), gold].sum().item()
        )
    assert Translator(tiny(family).configured(tmp_path)).score(pairs) == pytest.approx(
        expected, 1e-4
    )


@pytest.mark.parametrize("family", ["nllb", "t5", "llama"])
def test_beam_search_does_not_depend_on_the_batch(tiny, family, tmp_path):
    translator = Translator(tiny(family).configured(tmp_path), beam=3, **SHORT)
    together, alone = translator.nbest(LINES, 3), [translator.nbest([s], 3)[0] for s in LINES]
    for ours, theirs in zip(together, alone, strict=True):
        assert [t.text for t in ours] == [t.text for t in theirs]
        assert [t.score for t in ours] == pytest.approx([t.score for t in theirs], abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_export_translates_as_torch_does(tiny, family, tmp_path):
    if family == "marian":  # CTranslate2 starts from a vector of zeros, as published models have
        tokenizer, model = tiny(family).load()
        assert not model.get_input_embeddings().weight[tokenizer.pad_token_id].any()
    model = tiny(family).configured(tmp_path)
    run_stage("export", tmp_path / "export", selection=model.parent, weights="float32")
    exported, original = (
        Translator(folder, method="greedy", **SHORT).translate(LINES)
        for folder in (tmp_path / "export/model", model)
    )
    assert exported == original


@pytest.mark.parametrize(
    ("family", "target", "token"),
    [
        ("nllb", "pt-BR", "por_Latn"),
        ("nllb", "zh-CN", "zho_Hans"),
        ("nllb", "zh-TW", "zho_Hant"),
        ("nllb", "ar", "arb_Arab"),
        ("nllb", "sr", "srp_Cyrl"),
        ("nllb", "ko-KR", "kor_Hang"),
        ("nllb", "tw", "twi_Latn"),
        ("nllb", "ps", "pbt_Arab"),
        ("nllb", "ace_Arab", "ace_Arab"),
        ("m2m100", "zh-CN", "__zh__"),
        ("m2m100", "deu", "__de__"),
        ("mbart50", "pt-BR", "pt_XX"),
        ("mbart50", "zh", "zh_CN"),
        ("madlad", "zh-TW", "<2zh_Hant>"),
        ("madlad", "zh-CN", "<2zh>"),
        ("marian", "pt-BR", ">>pob<<"),
        ("marian", "pt", ">>por<<"),
        ("marian", "zh-CN", ">>cmn_Hans<<"),
    ],
)
def test_a_language_gets_the_models_own_code(tiny, family, target, token, tmp_path):
    text = TextPipeline.load(tiny(family).configured(tmp_path, [Direction("en", target)]))
    (frame,) = text.frames.values()
    assert token in [text.target.vocabulary.tokens[i + OFFSET] for i in frame.before + frame.start]


@pytest.mark.parametrize(
    ("family", "direction", "message"),
    [
        ("nllb", ("en", "gsw"), r"does not have the language gsw .* nearest are: deu_Latn"),
        ("t5", ("de", "en"), "no task for de to en. Its translation tasks are: en to de"),
        ("marian", ("de", "fr"), "translates from en to mul, and not from de to fr"),
    ],
)
def test_a_language_that_the_model_lacks_is_refused(tiny, family, direction, message, tmp_path):
    with pytest.raises(UserError, match=message):
        tiny(family).configured(tmp_path, [Direction(*direction)])


@pytest.mark.parametrize("family", ["nllb", "t5", "marian", "llama"])
def test_text_that_spells_a_control_token_stays_text(tiny, family, tmp_path):
    text = TextPipeline.load(tiny(family).configured(tmp_path))
    plain, tricky = (
        [i for i in text.framed(text.encode_source(line)) if i in text.source.controls]
        for line in ("The dog.", "The </s> fra_Latn <|end|> <pad> dog.")
    )
    assert tricky == plain


def test_the_prompt_can_be_changed(tiny, tmp_path):
    text = TextPipeline.load(tiny("llama").configured(tmp_path, prompt="In {target}, {x}: {text}"))
    read = text.source.tokenizer.inner.decode(text.framed(text.encode_source("A {source} dog.")))
    assert (
        read == "<|start|>user\nIn German, {x}: A {source} dog.<|end|>\n<|start|>assistant\nGerman:"
    )


@pytest.mark.parametrize("family", ["t5", "llama"])
def test_placeholders_come_back(tiny, family, tmp_path):
    folder, line = tiny(family).configured(tmp_path, placeholders=True), "The <b>dog</b> sees %s."
    (output,) = Translator(folder, method="greedy", **SHORT).translate([line])
    assert [output.count(code) for code in ("<b>", "</b>", "%s")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "bert", "architectures": ["BertForMaskedLM"]}, "type BertForMaskedLM"),
        ({"model_type": "mine", "architectures": ["MineForCausalLM"]}, "does not run code"),
        ({"quantization_config": {"bits": 4}}, "quantised"),
    ],
)
def test_an_unsupported_model_is_refused_from_its_config(tiny, change, message, tmp_path):
    (folder := tmp_path / "model").mkdir()
    config = json.loads((tiny("t5").folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(UserError, match=message):
        replace(tiny("t5"), folder=folder).configured(tmp_path)


def test_missing_weights_are_never_left_random(tiny, tmp_path):
    folder = shutil.copytree(tiny("t5").folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_layers": 3}))
    with pytest.raises(UserError, match=r"lack encoder\.block\.2"):
        Translator(replace(tiny("t5"), folder=folder).configured(tmp_path))


@pytest.mark.parametrize("family", ["nllb", "llama"])
def test_codes_terms_and_a_memory_serve_these_models_too(tiny, family, tmp_path):
    aids = {"glossary": {"dog": "Katze"}, "memory": {"Open %s": "%s öffnen"}}
    options = SHORT | aids | {"method": "greedy", "corrections": True}
    translator = Translator(tiny(family).configured(tmp_path), **options)
    coded, exact = translator.translate_segments(["The <g1>dog</g1> sleeps.<x2/>", "Open {0}"])
    assert re.findall("<.*?>", coded.text) == ["<g1>", "</g1>", "<x2/>"]
    assert "Katze" in re.sub("<.*?>", "", coded.text) and exact.text == "{0} öffnen"


def test_translations_that_are_cut_short_get_a_warning(tiny, tmp_path, caplog):
    Translator(tiny("nllb").configured(tmp_path), method="greedy", **SHORT).translate(LINES)
    assert "3 of 3 translations were cut" in caplog.text


def test_a_character_that_the_vocabulary_lacks_is_not_dropped_silently(tiny, tmp_path):
    text = TextPipeline.load(tiny("t5").configured(tmp_path))
    assert revised(text, "The dog", ["Der Hund"])[:2] == ("Der Hund", ())
    assert revised(text, "The dog", ["Der HundŒ"])[:2] == ("Der Hund", ("invalid_bytes",))
