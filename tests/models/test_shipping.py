"""CTranslate2's and transformers' own code as the references."""

import io
import json
from dataclasses import replace
from unittest.mock import Mock

import ctranslate2
import pytest
import sacrebleu
import sentencepiece
import torch
from torch.nn.functional import linear

from nmt import Translator
from nmt.data.batch import pad
from nmt.decoding.exported import ExportedSearch
from nmt.decoding.hypotheses import Guide
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.models.ctranslate2 import export
from nmt.models.ensemble import Ensemble
from nmt.models.exports import names_in
from nmt.models.folder import TranslationModel
from nmt.models.opus import import_opus
from nmt.settings.decoding import Decoding
from nmt.text.vocabulary import BOS, EOS
from tests.toy import EN_DE, SWITCHES_ON, random_network, run_stage
from tests.training.runs import run


@pytest.fixture(scope="module")
def lines(prepared):
    return [(prepared.folder / f"train.{code}").read_text().splitlines() for code in ("en", "de")]


def test_an_export_translates_as_torch_does(model_folder, lines, tmp_path):
    model = replace(TranslationModel.load(model_folder), decoding=Decoding())
    sources = [*lines[0][:60], "", "<s> </s> 犬"]
    for weights in ("float32", "int8"):
        export(model, weights, tmp_path / weights)
    exact, ours = (  # without corrections, for which each has its own second search
        Translator(m, method="greedy", corrections=False).nbest(sources, 1)
        for m in (tmp_path / "float32", model)
    )
    assert [t.text for (t,) in exact] == [t.text for (t,) in ours]
    assert [t.score for (t,) in exact[:60]] == pytest.approx(
        [t.score for (t,) in ours[:60]], abs=0.01
    )  # it leaves the banned symbols out of its softmax
    small, ours = (Translator(m).translate(sources) for m in (tmp_path / "int8", model))
    assert sacrebleu.corpus_bleu(small, [ours]).score > 90
    with pytest.raises(UserError, match="`beam` or `greedy` only"):
        Translator(tmp_path / "int8", method="sampling")


@pytest.mark.parametrize("options", [*({name: True} for name in SWITCHES_ON), SWITCHES_ON], ids=str)
def test_ctranslate2_computes_the_same_with_each_switch(model_folder, tmp_path, options):
    model = TranslationModel.load(model_folder)
    names = names_in(model.text.target.vocabulary)
    network = random_network(len(names), activation="swish", **options)
    export(replace(model, network=network), "float32", tmp_path / "export")
    source, target = [40, 41, 42, 43, 44, 41], [45, 46, 47, 45, 48]
    features = network(pad([source]), torch.tensor([[BOS, *target]]))
    expected = linear(features, *network.projection).log_softmax(-1)[0, range(6), [*target, EOS]]
    theirs = ctranslate2.Translator(str(tmp_path / "export"))
    tokens = ([[names[i] for i in ids]] for ids in (source, target))
    assert theirs.score_batch(*tokens)[0].log_probs == pytest.approx(expected.tolist(), abs=1e-3)

    # Step by step, with its cache.
    (found,) = theirs.translate_batch(
        [[names[i] for i in source]], beam_size=1, min_decoding_length=8, max_decoding_length=8
    )
    written = [*map(names.index, found.hypotheses[0])]
    features = network(pad([source]), torch.tensor([[BOS, *written[:-1]]]))
    logits = linear(features, *network.projection)[0].index_fill(1, torch.tensor(EOS), -torch.inf)
    assert logits.argmax(-1).tolist() == written


@pytest.mark.parametrize("method", ["greedy", "beam"])
def test_an_export_that_loops_searches_again_without_repeats(model_folder, tmp_path, method):
    model = TranslationModel.load(model_folder)
    network = random_network(len(model.text.target.vocabulary))  # so untrained a model loops
    export(replace(model, network=network), "float32", tmp_path / "export")
    search = ExportedSearch(tmp_path / "export", model.text, Decoding(method=method), "cpu")
    sources = {7: [[40, 41, 42, 43, 44, 41]]}

    def repeated_trigrams(found):
        ids = found[7][0].ids
        trigrams = [tuple(ids[i : i + 3]) for i in range(len(ids) - 2)]
        return len(trigrams) - len(set(trigrams))

    assert repeated_trigrams(search(sources, 1)) > 0
    assert repeated_trigrams(search.guided(sources, {7: Guide(avoids_repeats=True)})) == 0


def test_int8_products_do_not_overflow(model_folder, tmp_path):
    """Weights of one size and sign are the worst case for a CPU that adds products in 16 bits."""
    model = TranslationModel.load(model_folder)
    names = names_in(model.text.target.vocabulary)
    network = random_network(len(names))
    with torch.no_grad():
        network.embedding.weight.copy_(0.2 * network.embedding.weight.sign())
    scores = []
    for weights in ("float32", "int8"):
        export(replace(model, network=network), weights, tmp_path / weights)
        engine = ctranslate2.Translator(str(tmp_path / weights))
        scores.append(engine.score_batch([names[40:46]], [names[50:60]])[0].log_probs)
    assert scores[1] == pytest.approx(scores[0], abs=0.1)


def test_an_export_uses_a_gpu_only_when_asked(model_folder, tmp_path, monkeypatch):
    def without_cublas(folder, device, **threads):
        """As CTranslate2 beside a CUDA 13 torch: it loads, and fails at the first product."""
        if device == "cpu":
            return engine(folder, device, **threads)
        failed = Mock(
            **{"result.side_effect": RuntimeError("Library libcublas.so.12 is not found")}
        )
        return Mock(**{"translate_batch.return_value": [failed]})

    folder = tmp_path / "export"
    export(replace(TranslationModel.load(model_folder), decoding=Decoding()), "int8", folder)
    engine = ctranslate2.Translator
    monkeypatch.setattr(ctranslate2, "Translator", without_cublas)
    monkeypatch.setattr("nmt.hardware._fault_of", lambda _: None)  # torch has a GPU
    assert Translator(folder).translate(["The dog sleeps."])[0]
    with pytest.raises(UserError, match=r"needs cuBLAS 12.*`--device` to auto"):
        Translator(folder, device="cuda").translate(["The dog sleeps."])
    with pytest.raises(UserError, match="precision: has no effect on an export"):
        Translator(folder, precision="float32")


@pytest.mark.parametrize("kind", ["model", "ensemble", "export"])
def test_the_saved_decoding_defaults_may_be_edited_by_hand(model_folder, tmp_path, kind):
    folder, model = tmp_path / kind, TranslationModel.load(model_folder)
    if kind == "export":
        export(model, "int8", folder)
    else:
        (model if kind == "model" else Ensemble.load([model_folder] * 2)).save(folder)
    path = folder / ("export.json" if kind == "export" else "model.json")
    saved = json.loads(path.read_text())

    path.write_text(json.dumps(saved | {"decoding": {"beam": 2}}), "utf-8-sig")  # as Notepad can
    with pytest.raises(UserError, match="A beam of 2 cannot"):
        Translator(folder).nbest(["The dog sleeps."], 3)
    for text, problem in [
        (json.dumps(saved | {"decoding": {"beam": 0}}), "`decoding`: beam: should be greater"),
        (json.dumps(saved | {"decoding": {"beams": 2}}), "Did you mean `beam`"),
        (json.dumps(saved).replace('"decoding"', '"decodng"'), "`decoding`: should hold"),
        ('{\n"decoding": {"beam": 2,}}', "line 2 is not valid JSON"),
    ]:
        path.write_text(text)
        with pytest.raises(UserError, match=f"{path.name}.*{problem}"):
            Translator(folder)


def test_running_text_is_split_and_joined(model_folder, lines):
    translator = Translator(model_folder)
    a, b, c = translator.translate(lines[0][:3])
    assert translator.translate_texts(["{} {}\n\n{}".format(*lines[0]), ""]) == [
        f"{a} {b}\n\n{c}",
        "",
    ]


@pytest.fixture(scope="module")
def marian(lines, tmp_path_factory):
    """A small model made by transformers' own classes, laid out as OPUS-MT's are."""
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    folder, pieces = tmp_path_factory.mktemp("marian"), ["</s>", "<unk>", ">>deu<<", ">>nld<<"]
    for name, text in zip(("source.spm", "target.spm"), lines, strict=True):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(text), model_writer=model, vocab_size=90, minloglevel=2
        )
        (folder / name).write_bytes(model.getvalue())
        pieces += sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).id_to_piece(
            [*range(3, 90)]
        )
    ids = {piece: i for i, piece in enumerate(dict.fromkeys([*pieces, "<pad>"]))}
    (folder / "vocab.json").write_text(json.dumps(ids))
    sizes = {
        f"{side}_{k}": v
        for side in ("encoder", "decoder")
        for k, v in {"layers": 2, "attention_heads": 2, "ffn_dim": 24}.items()
    }
    special = {
        "pad_token_id": ids["<pad>"],
        "decoder_start_token_id": ids["<pad>"],
        "eos_token_id": 0,
    }
    torch.manual_seed(0)
    config = MarianConfig(
        vocab_size=len(ids),
        d_model=16,
        activation_function="swish",
        scale_embedding=True,
        init_std=0.3,
        **sizes,
        **special,
    )
    model = MarianMTModel(config).eval()
    model.final_logits_bias.normal_()
    model.save_pretrained(folder)
    return (
        folder,
        model,
        MarianTokenizer(*(str(folder / n) for n in ("source.spm", "target.spm", "vocab.json"))),
    )


def test_an_imported_model_has_transformers_tokens_and_log_probabilities(marian, lines, tmp_path):
    folder, theirs, tokenizer = marian
    import_opus(folder, Direction(source="en", target="de")).save(tmp_path)
    text, translator = TranslationModel.load(tmp_path).text, Translator(tmp_path)
    for source, target in [
        *zip(lines[0][:5], lines[1], strict=False),
        ("ﬁne  “dog” 犬", "Der Ｈund."),
    ]:
        batch = tokenizer([f">>deu<< {source}"], text_target=[target], return_tensors="pt")
        for ours, ids in zip(
            text.encode_pair(source, target), (batch.input_ids, batch.labels), strict=True
        ):
            assert [
                text.source.vocabulary.tokens[i] for i in ours
            ] == tokenizer.convert_ids_to_tokens(ids[0])[:-1]
        expected = theirs(**batch).logits.log_softmax(-1)[0].gather(1, batch.labels.T).sum().item()
        assert translator.score([(source, target)]) == pytest.approx([expected], abs=1e-4)
    assert text.target.decode(text.target.encode(lines[1][0])) == lines[1][0]
    with pytest.raises(UserError, match=r"does not write fr.*nearest are: .*deu"):
        import_opus(folder, Direction(source="en", target="fr"))


def test_an_imported_model_is_fine_tuned_and_exported(marian, prepared, lines, tmp_path):
    adopted, text = tmp_path / "adopted", tmp_path / "text"
    run_stage("adopt", adopted, folder=marian[0], files={}, hub=None, languages=EN_DE)
    run_stage("inherit", text, model=adopted, direction=EN_DE, stored=EN_DE, placeholders=False)
    run_stage("binarize", tmp_path / "ids", corpus=prepared.train, text=text, raw=True)
    spec = prepared.spec(
        tmp_path,
        start={"folder": tmp_path / "adopted/model"},
        training={"steps": 6, "learning_rate": 0.01},
    )
    own = {
        "text": text,
        "corpora": [spec.corpora[0].model_copy(update={"binarized": [tmp_path / "ids"]})],
    }
    curves = run(spec.model_copy(update=own)).curves
    assert curves["validation/loss", 6] < curves["validation/loss", 0]
    export(TranslationModel.load(spec.output), "float32", tmp_path / "export")
    exported, original = (
        Translator(m, corrections=False).translate(lines[0][:5])
        for m in (tmp_path / "export", spec.output)
    )
    assert exported == original
