"""Hugging Face models in nmt's training loop."""

import subprocess
import sys

import pytest
import torch

from nmt import Translator
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.models.folder import TranslationModel
from nmt.models.weights import load_weights
from nmt.settings.languages import Languages
from nmt.settings.loading import merge
from nmt.storage import remove
from nmt.tracking.journal import Journal
from nmt.training.optimization.optimizers import Optimizer
from nmt.training.spec import TrainingSpec
from tests.public.test_translating import LINES, SHORT
from tests.public.tiny import FAMILIES
from tests.toy import EN_DE, data_of, notices, recorded, run_stage
from tests.training.runs import outcome, run
from tests.training.test_resumption import Crash, fail_on_call

pytestmark = pytest.mark.lengthy

BRIEF = {
    "training": {"steps": 6, "batch_tokens": 200, "optimizer": "adamw", "label_smoothing": 0}
    | {"learning_rate": 0.02, "log_every": 1, "device": "cpu", "precision": "float32"},
    "validation": {"every": 6, "samples": 1},
    "checkpoints": {"save_every": 2},
}
LORA = {"lora": {"rank": 4}}


@pytest.fixture
def spec_for(tiny, prepared, tmp_path):
    """From a family and settings to a training that starts from that family's tiny model."""

    def make(family, name="run", direction=EN_DE, **changes):
        model, text, ids = (tmp_path / part for part in ("configured/model", "text", "ids"))
        if not model.exists():
            tiny(family).configured(tmp_path, [direction], is_start=True)
            given = {"languages": Languages.exactly([direction]), "placeholders": False}
            run_stage("extend", text, model=model.parent, corpora=[], **given)
            run_stage("binarize", ids, corpus=prepared.train, text=text, raw=True)
        (tmp_path / name).mkdir()
        return TrainingSpec(
            **data_of(ids, prepared.dev, direction, direction),
            text=text,
            output=tmp_path / name,
            state=tmp_path / f"{name}.state/key",
            journal=tmp_path / f"{name}.jsonl",
            **merge(BRIEF | {"start": {"folder": model}}, changes),
        )

    return make


@pytest.mark.parametrize(
    ("family", "how"), [*((name, {}) for name in FAMILIES), ("nllb", LORA), ("llama", LORA)]
)
def test_a_tuned_model_learns_and_loads_in_plain_transformers(
    tiny, spec_for, family, how, tmp_path
):
    curves = run(spec := spec_for(family, **how)).curves
    assert curves["validation/loss", 6] < curves["validation/loss", 0]
    before = Translator(spec.output, method="greedy", **SHORT).translate(LINES)
    (whole := tmp_path / "whole").mkdir()
    TranslationModel.load(spec.output).save_whole(whole)
    assert Translator(whole, method="greedy", **SHORT).translate(LINES) == before
    assert tiny(family).generate(LINES, 7, whole, answer="") == before


def test_the_loss_and_its_gradient_are_those_of_the_translation_alone(tiny, spec_for):
    """One step of plain SGD on the first pair, beside the same in transformers."""
    step = {"optimizer": "sgd", "momentum": 0, "clip_norm": 0, "warmup_steps": 0, "steps": 1}
    step |= {"batch_sentences": 1, "shuffle": False, "schedule": "constant", "learning_rate": 0.1}
    spec = spec_for("llama", training=step)
    curves, (tokenizer, model) = run(spec).curves, tiny("llama").load()
    folder = spec.dev[0].folder.parent
    source, target = ((folder / f"train.{c}").read_text().split("\n")[0] for c in ("en", "de"))
    prompt = tiny("llama").inputs(tokenizer, source, answer="").input_ids[0].tolist()
    answer = [*tokenizer(target).input_ids, tokenizer.eos_token_id]
    labels = torch.tensor([[-100] * len(prompt) + answer])
    (loss := model(torch.tensor([prompt + answer]), labels=labels).loss).backward()
    assert curves["train/loss", 1] == pytest.approx(loss.item(), 1e-5)
    trained = load_weights(spec.output / "trained.safetensors")
    for name, weight in model.named_parameters():
        assert torch.allclose(trained[f"model.{name}"], weight - 0.1 * weight.grad, atol=1e-5), name


def test_lora_keeps_frozen_weights_in_half_precision_and_out_of_checkpoints(spec_for, monkeypatch):
    types, real = set(), Optimizer.__init__

    def watching(self, network, *arguments):
        types.update((p.requires_grad, p.dtype) for p in network.parameters())
        real(self, network, *arguments)

    monkeypatch.setattr(Optimizer, "__init__", watching)
    curves = run(spec := spec_for("llama", **LORA, training={"precision": "bfloat16"})).curves
    assert curves["validation/loss", 6] < curves["validation/loss", 0]
    assert types == {(True, torch.float32), (False, torch.bfloat16)}
    state = torch.load(spec.output / "state.pt")
    assert state["network"] and all("lora_" in n for n in [*state["network"], *state["optimizer"]])


@pytest.mark.parametrize(("family", "how"), [("t5", {}), ("llama", LORA)])
def test_a_crash_and_activation_checkpointing_change_nothing(spec_for, family, how, monkeypatch):
    expected = run(spec_for(family, "unbroken", **how))
    spec = spec_for(family, **how, training={"activation_checkpointing": True})
    with monkeypatch.context() as patch, pytest.raises(Crash):
        fail_on_call(patch, Optimizer, "step", 4, Crash())
        run(spec)
    assert run(spec) == expected
    assert "Resuming from step 2" in notices(Journal(spec.journal))


@pytest.mark.parametrize("how", [{}, LORA])
def test_fine_tuning_adds_a_language(spec_for, how, tmp_path):
    spec = spec_for("nllb", direction=Direction("en", "gsw"), **how)
    assert "does not have the language gsw" in notices(Journal(tmp_path / "configured.jsonl"))
    run(spec)
    (whole := tmp_path / "whole").mkdir()
    (model := TranslationModel.load(spec.output)).save_whole(whole)
    generation, tokenizer = model.network.model.generation_config, model.text.target.tokenizer
    assert generation.forced_bos_token_id == tokenizer.ids["gsw_Latn"]
    pair = [(LINES[0], "Der Hund.")]
    assert Translator(whole).score(pair) == pytest.approx(Translator(spec.output).score(pair), 1e-4)


def test_the_defaults_suit_pretrained_weights(spec_for):
    unset = dict.fromkeys(("steps", "learning_rate", "batch_tokens")) | {"minutes": 1e-4}
    run(spec := spec_for("nllb", training=unset))
    chosen = recorded(Journal(spec.journal), "params")
    assert (chosen["training.learning_rate"], chosen["public_model"]) == (1e-4, "nllb")
    assert "model.dropout" not in chosen


def test_fsdp_refuses_what_needs_whole_weights(spec_for):
    with pytest.raises(UserError, match=r"be combined with `training\.optimizer: muon`"):
        run(spec_for("t5", training={"fsdp": True, "optimizer": "muon"}))


def launch(spec, workers):
    (file := spec.output.with_suffix(".json")).write_text(spec.model_dump_json())
    status = subprocess.run([sys.executable, "-m", "nmt.training.node", file, str(workers)])
    assert status.returncode == 0, notices(Journal(spec.journal))


@pytest.mark.slow
@pytest.mark.parametrize(("family", "how"), [("t5", {}), ("llama", LORA)])
def test_two_workers_with_fsdp_compute_what_one_does_and_resume(spec_for, family, how):
    """An odd number of pairs in passes of one each leaves a worker with a pass less."""
    uneven = {"batch_sentences": 5, "batch_tokens": None, "micro_batch_tokens": 1}
    how = how | {"model": {"dropout": 0}, "training": uneven}
    alone = run(spec_for(family, "alone", **how)).curves
    spec = spec_for(
        family, **merge(how, {"training": {"fsdp": True, "activation_checkpointing": True}})
    )
    launch(spec, 2)
    assert "on 2 × cpu with FSDP" in notices(Journal(spec.journal))
    together = outcome(spec)
    assert together.curves == pytest.approx(alone, rel=2e-3)

    (spec.state / "checkpoint.6.pt").unlink()
    for file in spec.output.iterdir():
        remove(file)
    launch(spec, 2)
    assert "Resuming from step 4" in notices(Journal(spec.journal))
    assert outcome(spec) == together
