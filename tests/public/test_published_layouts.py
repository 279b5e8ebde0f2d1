"""Tiny models whose files have the peculiarities of published checkpoints."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
import transformers as hf
from safetensors.torch import save_file

from nmt import Translator
from nmt.data.batch import pad
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.models.folder import TranslationModel
from nmt.models.huggingface.tuning import make_trainable
from nmt.text.huggingface import OFFSET
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BOS, EOS
from nmt.tracking.journal import Journal
from tests.public.test_translating import LINES, SHORT
from tests.toy import notices, run_stage


def variant(original, folder, **changes):
    """A copy of a tiny model, with changes to the JSON files that the keywords name."""
    shutil.copytree(original.folder, folder)
    for name, change in changes.items():
        file = folder / f"{name}.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | change))
    return replace(original, folder=folder)


@pytest.fixture
def untied(tiny, tmp_path):
    """One model with an output layer of its own, stored as Flan-T5 is, and as MADLAD is."""
    weights = {n: w.detach().clone() for n, w in tiny("madlad").load()[1].named_parameters()}
    embeddings = weights.pop("shared.weight")
    seeded = torch.Generator().manual_seed(0)
    weights["lm_head.weight"] = torch.randn(embeddings.shape, generator=seeded)
    models = []
    for name in ("shared", "decoder.embed_tokens"):
        model = variant(tiny("madlad"), tmp_path / name, config={"tie_word_embeddings": False})
        save_file(weights | {f"{name}.weight": embeddings}, model.folder / "model.safetensors")
        models.append(model)
    return models


def test_madlad_and_its_export_have_the_right_embeddings(untied, tmp_path):
    flan, madlad = untied
    expected, model = flan.generate(LINES, 7), madlad.configured(tmp_path)
    run_stage("export", tmp_path / "export", selection=model.parent, weights="float32")
    for folder in (model, tmp_path / "export/model"):
        assert Translator(folder, method="greedy", **SHORT).translate(LINES) == expected


def test_a_new_language_leaves_an_untied_output_layer_as_it_is(untied, tmp_path):
    flan, _ = untied
    config = json.loads((flan.folder / "config.json").read_text())
    tokenizer, original = flan.load()
    tokenizer.add_tokens([f"spare{i}" for i in range(config["vocab_size"] - len(tokenizer))])
    tokenizer.save_pretrained(flan.folder)  # no row is left for a new code, as in MADLAD
    folder = flan.configured(tmp_path, [Direction("en", "gsw")], is_start=True)
    TranslationModel.load(folder).network.model.save_pretrained(tmp_path / "saved")
    saved = hf.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "saved")
    for name in ("lm_head.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"):
        assert torch.equal(saved.get_parameter(name)[:-1], original.get_parameter(name)), name
    assert not saved.config.scale_decoder_outputs


def test_the_end_of_a_turn_ends_a_translation_though_it_is_not_the_end_of_text(tiny, tmp_path):
    """Gemma's turns end with `<end_of_turn>`, and its tokeniser's end is `<eos>`."""
    changes = {"tokenizer_config": {"eos_token": "<|start|>"}}
    changes |= {name: {"eos_token_id": 0} for name in ("config", "generation_config")}
    folder = variant(tiny("llama"), tmp_path / "gemma", **changes).configured(tmp_path)
    model = TranslationModel.load(folder)
    source, _ = model.text.encode_pair(LINES[0], "a")
    ours = model.network.start(pad([source]), 1).step(torch.tensor([[BOS]]))[0, 0]
    theirs = model.network.own_logits(source, []).log_softmax(-1)
    assert ours[EOS].item() == pytest.approx(theirs[:2].logsumexp(0).item(), 1e-4)
    run_stage("export", tmp_path / "export", selection=folder.parent, weights="float32")
    assert 1 in Translator(tmp_path / "export/model")._search._ends


def test_spaces_before_punctuation_are_kept(tiny, tmp_path):
    changes = {"tokenizer_config": {"clean_up_tokenization_spaces": True}}
    folder = variant(tiny("t5"), tmp_path / "t5", **changes).configured(tmp_path)
    codec = TextPipeline.load(folder).target
    assert codec.decode(codec.encode("Der .Hund .")) == "Der .Hund ."


def test_marian_goes_on_beyond_its_stored_positions(tiny, tmp_path):
    short = variant(tiny("marian"), tmp_path / "marian", config={"max_position_embeddings": 4})
    translator = Translator(short.configured(tmp_path), method="greedy", **SHORT)
    assert translator.translate(LINES) == tiny("marian").generate(LINES, 7)


def test_marians_first_decoder_input_stays_zero_as_ctranslate2_assumes(tiny, tmp_path):
    model = TranslationModel.load(tiny("marian").configured(tmp_path))
    make_trainable(network := model.network, None, [])
    source, target = model.text.encode_pair(LINES[0], "Der Hund.")
    features, gold = network(pad([source]), torch.tensor([[BOS, *target]]))[0], pad([target])[0]
    network.cross_entropy(features, gold, torch.ones(len(gold)), 0.0)[0].backward()
    gradient = network.model.get_input_embeddings().weight.grad
    assert gradient.any() and not gradient[network.pad_id].any()


def test_marian_writes_any_language_that_it_has_a_code_for(tiny, tmp_path):
    """opus-mt-en-zh states `zho` as its target, and has `>>yue<<` too."""
    model = variant(tiny("marian"), tmp_path / "marian", tokenizer_config={"target_lang": "deu"})
    text = TextPipeline.load(model.configured(tmp_path, [Direction("en", "nl")]))
    (frame,) = text.frames.values()
    assert text.target.vocabulary.tokens[frame.before[0] + OFFSET] == ">>nld<<"


@pytest.mark.parametrize(
    ("family", "setting"),
    [("mbart50", "forced_bos_token_id"), ("mbart25", "decoder_start_token_id")],
)
def test_a_model_that_is_set_to_another_target_gets_a_warning(tiny, family, setting, tmp_path):
    """mBART-50's many-to-one model has all the codes, and writes only English."""
    english = tiny(family).load()[0].convert_tokens_to_ids("en_XX")
    variant(tiny(family), tmp_path / "mbart", config={setting: english}).configured(tmp_path)
    assert "is set to write en_XX" in notices(Journal(tmp_path / "configured.jsonl"))


def test_a_folder_of_adapters_or_quantised_files_is_named_as_such(tmp_path, monkeypatch):
    monkeypatch.setattr("nmt.models.hub.Repository.copy", lambda *_: [])
    with pytest.raises(UserError, match=r"a/b has no config\.json"):
        run_stage("fetch", tmp_path / "fetched", hub="a/b")
