"""Methods in whole trainings."""

import os
from importlib import import_module
from pkgutil import iter_modules
from typing import get_type_hints

import numpy as np
import pytest
import torch

from nmt.decoding.hypotheses import Hypothesis
from nmt.decoding.search import Search
from nmt.models.weights import load_weights
from nmt.plan.arguments.training import TrainingCorpus
from nmt.settings.methods import Method, Methods
from nmt.settings.section import sections_in
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BACKTRANSLATED, BLANK, TO_SOURCE, TO_TARGET
from nmt.tracking.journal import Journal
from nmt.training import methods as built_in
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.optimization.limits import Progress
from nmt.training.outcome import Trained
from nmt.training.run import train
from nmt.training.setup.corpora import load_data
from nmt.training.update.gradients import Gradients
from nmt.training.update.tasks import Tasks
from tests.toy import EN_DE
from tests.training.runs import assembled, outcome, run

pytestmark = pytest.mark.lengthy

RECURRENT = {"model": {"architecture": "recurrent", "feed_forward": None}}
ONLINE = {"online_backtranslation": {"monolingual": "m", "after": 0.2}}
ALONE = {
    "rdrop": {"methods": {"rdrop": True}},
    "scheduled sampling": {"methods": {"scheduled_sampling": 0.5}},
    "sampled softmax": {"methods": {"sampled_softmax": 8}},
    "word noise": {"methods": {"word_noise": True}},
    "bidirectional": {"methods": {"bidirectional": True}},
    "moving average": {"methods": {"moving_average": True}},
    "length": {"methods": {"curriculum": "length"}},
    "complexity": {"methods": {"curriculum": "complexity"}},
    "online": {"methods": ONLINE},
    "denoising": {"methods": {"denoising": {"monolingual": "m", "parallel": True}}},
    "distillation": {"methods": {"distillation": "teacher"}},
    "reinforce": {"methods": {"reinforce": {"reward": "chrf", "samples": 2}}},
    "phases": {
        "methods": {"phases": [{"steps": 1}, {"share": 0.5, "weights": {"parallel": 0.1}}, {}]}
    },
    "sentences": {"training": {"batch_sentences": 3, "shuffle": False}},
    "clipping by value": {"training": {"clip_value": 1e-4}},
    "plateau": {"training": {"plateau": {"margin": 9}}, "validation": {"loss_every": 1}},
    "running averages": {"validation": {"every": 2, "average_last": 2}},
    **{
        name: {"training": {"optimizer": name}}
        for name in ("adam", "sgd", "adagrad", "adadelta", "rmsprop")
    },
    **{name: {"training": {"schedule": name}} for name in ("cosine", "step")},
}
MODULES = [module.name for module in iter_modules(built_in.__path__)]
NOT_METHODS = {"phases", "plugins", "monolingual"}  # two settings, and a module that methods share
TOGETHER = {
    "low-resource": {"methods": ONLINE | {"rdrop": True, "denoising": "m", "moving_average": True}},
    "student": RECURRENT
    | {
        "methods": dict.fromkeys(
            ("rdrop", "scheduled_sampling", "word_noise", "bidirectional"), True
        )
        | {"distillation": "teacher"}
    },
    "sampled": {"methods": {"sampled_softmax": 8, "rdrop": True, "bidirectional": True}},
    "mixed reward": RECURRENT
    | {"methods": {"reinforce": {"cross_entropy": 0.5, "samples": 2}, "curriculum": "length"}},
    "right to left": {
        "model": {"reverse_target": True},
        "methods": ONLINE | {"denoising": True},
        "augmentation": {"typos": 0.5},
    },
}


@pytest.mark.parametrize("name", ALONE | TOGETHER)
def test_it_has_an_effect_and_resumes_exactly(name, spec_for, plain, tmp_path):
    whole, broken = (spec_for(tmp_path / n, **(ALONE | TOGETHER)[name]) for n in "ab")
    for _ in range(2):
        with pytest.raises(Paused):
            train(broken, Workers(), StopRequests(deadline=1.0))
    unbroken = run(whole)
    assert run(broken) == unbroken
    assert unbroken.weights != plain.weights


@pytest.mark.parametrize("name", sorted({*Methods.model_fields, *MODULES} - NOT_METHODS))
def test_a_method_has_its_settings_its_module_and_a_case_above(name, spec_for, tmp_path):
    module = import_module(f"nmt.training.methods.{name}")
    (section,) = sections_in(Methods.model_fields[name].annotation)
    assert issubclass(section, Method) and isinstance(module.INSTALL_ORDER, built_in.InstallOrder)
    assert get_type_hints(module.install)["settings"] is section
    cases = [case for case in ALONE.values() if name in case.get("methods", ())]
    assert cases, "add a case to ALONE, which is trained to show that the method has an effect"
    spec = spec_for(tmp_path, **cases[0])
    assert sorted(assembled(spec).tasks) == sorted(spec.methods.streams())


def train_with_and_without_pauses(rank, rendezvous, pairs):
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")
    torch.set_num_threads(1)
    workers = Workers.join(rendezvous, torch.device("cpu"))
    for whole, broken in pairs:
        with pytest.raises(Paused):
            train(broken, workers, StopRequests(deadline=1.0))
        for spec in (whole, broken):
            train(spec, workers, StopRequests())
    workers.wait()
    os._exit(0)  # as nmt.training.worker does


def test_combinations_resume_exactly_on_two_workers(spec_for, tmp_path):
    # With one pair in an update, the second worker has nothing to translate or to sample.
    idle = {"training": {"batch_sentences": 1}, "methods": ONLINE | {"reinforce": True}}
    pairs = [
        [spec_for(tmp_path / f"{number}{name}", **settings) for name in "ab"]
        for number, settings in enumerate([*TOGETHER.values(), idle])
    ]
    arguments = f"file://{tmp_path}/meet", pairs
    torch.multiprocessing.spawn(train_with_and_without_pauses, arguments, 2)
    assert all(outcome(whole) == outcome(broken) for whole, broken in pairs)


@pytest.mark.parametrize("direction", [EN_DE, EN_DE.opposite])
def test_monolingual_text_is_translated_into_the_other_language(
    spec_for, prepared, tmp_path, monkeypatch, direction
):
    asked = []

    def search(self, sources, n):
        asked.extend(ids for (ids,) in sources.values())
        return {i: [Hypothesis([40, 41], 0)] for i in sources}

    monkeypatch.setattr(Search, "__call__", search)
    parts = assembled(spec_for(tmp_path, direction=direction, methods=ONLINE))
    for side, language, own, other in (
        ("target", "de", TO_TARGET, TO_SOURCE),
        ("source", "en", TO_SOURCE, TO_TARGET),
    ):
        asked.clear()
        example = parts.tasks[f"online_backtranslation.{side}"].stream.examples(0, 1)[0]
        assert (
            parts.model.text.target.decode(example.target)
            in (prepared.folder / f"mono.{language}").read_text()
        )
        assert (asked[0], example.source) == (
            [other, *example.target],
            [own, BACKTRANSLATED, 40, 41],
        )
    tags = [
        parts.tasks[name].stream.examples(0, 1)[0].source[0] for name in ("parallel", "swapped")
    ]
    assert tags == [TO_TARGET, TO_SOURCE][:: 1 if direction == EN_DE else -1]


def test_denoising_has_new_noise_in_each_epoch_and_keeps_a_ratio(spec_for, tmp_path):
    settings = {"denoising": {"monolingual": "m", "sides": "target", "ratio": 0.0099}}
    parts = assembled(spec_for(tmp_path, methods=settings, training={"batch_tokens": 9999}))
    stream, epochs = parts.tasks["denoising.monolingual.target"].stream, []
    for _ in range(2):
        epochs.append({tuple(e.target): e.source for e in stream.examples(0, 1)})
        stream.advance()
    assert len(epochs[0]) == 5 and epochs[0].keys() == epochs[1].keys()  # ⌊0.0099 × 600⌋
    assert all(epochs[0][line] != epochs[1][line] for line in epochs[0])
    assert any(BLANK in source for source in epochs[0].values())


def test_the_reversed_pairs_are_there_when_distillation_drops_the_real_ones(spec_for, tmp_path):
    spec = spec_for(tmp_path, methods={"bidirectional": True})
    (real,) = spec.corpora
    dropped, distilled = {"repeat": 0, "share": 0.0}, {"synthetic": True}
    corpora = [real.model_copy(update=changes) for changes in (dropped, distilled)]
    parts = assembled(spec.model_copy(update={"corpora": corpora}))
    assert parts.tasks["swapped"].stream.examples(0, 1)


def test_phases_and_spans_set_the_weights(spec_for, tmp_path):
    phases = [
        {"steps": 1, "weights": {"denoising": 2, "denoising.parallel.source": 0}},
        {"share": 0.5},
        {"weights": {"parallel": 3, "swapped": 2}},  # whose span has ended by then
    ]
    parts = assembled(
        spec_for(tmp_path, methods={"denoising": True, "bidirectional": 0.5, "phases": phases})
    )
    tasks = Tasks(parts.tasks, parts.recipe.limit, parts.spec.methods.phases)
    progress = Progress()
    seen = []
    for _ in range(4):
        seen.append(([task.weight for task in tasks.current(progress)], tasks.are_final(progress)))
        tasks.advance(progress)
    assert seen == [
        ([1, 1, 2], False),
        ([1, 1, 0.5, 0.5], False),
        ([1, 0.5, 0.5], False),
        ([3, 0.5, 0.5], True),
    ]


def test_the_moving_average_worked_out_from_every_steps_weights(spec_for, tmp_path):
    kept = {"keep_every": 1, "keep_last": "all"}
    spec = spec_for(tmp_path, methods={"moving_average": 0.22}, checkpoints=kept)
    expected = assembled(spec).model.network.state_dict()
    run(spec)
    trained = Trained.load(spec.output)
    for step, decay in enumerate([1 / 10, 2 / 11, 0.22, 0.22], 1):
        now = load_weights(trained.weights(step))
        expected = {name: decay * expected[name] + (1 - decay) * now[name] for name in now}
    torch.testing.assert_close(
        load_weights(trained.weights(*trained.candidates["moving_average"])), expected
    )


def test_each_update_has_new_dropout(spec_for, tmp_path, monkeypatch):
    seeds, compute = [], Gradients.compute

    def recording(self, tasks, seed):
        seeds.append(seed)
        return compute(self, tasks, seed)

    monkeypatch.setattr(Gradients, "compute", recording)
    run(spec_for(tmp_path))
    assert len(set(seeds)) == 4


def test_only_synthetic_sources_carry_the_tag(prepared):
    corpora = [
        TrainingCorpus(binarized=[prepared.binarized], stored=EN_DE, direction=EN_DE, tagged=t)
        for t in (False, True)
    ]
    pairs = load_data(corpora, TextPipeline.load(prepared.text), 256, Journal(None)).pairs
    real, synthetic = (list(e.source) for e in pairs.examples(np.array([0, len(pairs) // 2])))
    assert synthetic == [BACKTRANSLATED, *real]
