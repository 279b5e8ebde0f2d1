import json

import pytest

from nmt.errors import UserError
from nmt.plan.digests import Digests
from nmt.plan.planner import plan_experiment
from nmt.settings.loading import load_experiment

CHAIN = """
training: {steps: 9}
systems:
  a: {tokenization: {method: segmented}, model: {width: 32}}
  b: {start: {model: a, checkpoint: best_chrf}}
  c: {start: b, model: {width: 32, dropout: 0.2}}
  both: {ensemble: [c, a]}
"""


def test_whatever_is_built_on_segmented_text_is_rejoined_for_scoring(load):
    assert [system.metrics.rejoin for system in load(CHAIN).systems.values()] == [True] * 4


@pytest.mark.parametrize("name", ["selected", "last", "best", "average_last", "average_best"])
def test_every_system_has_these_checkpoints_to_start_from(load, name):
    experiment = load(f"systems: {{a: {{}}, b: {{start: {{model: a, checkpoint: {name}}}}}}}")
    assert experiment.systems["b"].start.checkpoint == name


def test_the_standalone_configuration_of_a_built_system_gives_the_same_model(load, tmp_path):
    def model_of(experiment):
        runs = plan_experiment(experiment, Digests(tmp_path / "digests.json")).runs
        return next(run.select for run in runs if run.system == "both")

    experiment = load(CHAIN)
    (tmp_path / "alone.yaml").write_text(json.dumps(experiment.standalone("both", 1)))
    assert model_of(load_experiment(tmp_path / "alone.yaml")) == model_of(experiment)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ("cleaning: {dual_cross_entropy: {forward: M, backward: M}}", "must translate from de"),
        ("ensemble: M, languages: {source: de, target: en}", "must translate from de"),
        ("start: M, model: {characters: cnn}", "`characters` is .* but off"),
        ("start: M, model: {reverse_target: true}", "`reverse_target` is True here"),
        ("start: M, model: {preset: big}", "`encoder_layers` is 6 here"),
        ("start: M, tokenization: {method: none}", "`method` is none here, but moses"),
        ("start: M, subwords: {size: 99}", "`size` has no effect"),
        ("start: M, decoding: {replace_unknown: true}", "method: word"),
    ],
)
def test_a_folder_is_checked_like_a_system(load, model_folder, system, message):
    with pytest.raises(UserError, match=message):
        load(f"systems: {{a: {{{system.replace('M', str(model_folder))}}}}}")


def test_a_folder_may_join_a_system_whose_vocabulary_is_still_to_be_learnt(
    load, model_folder, tmp_path
):
    experiment = load(f"systems: {{a: {{}}, both: {{ensemble: [a, {model_folder}]}}}}")
    jobs = plan_experiment(experiment, Digests(tmp_path / "digests.json")).jobs.values()
    assert [len(job.inputs) for job in jobs if job.stage == "ensemble"] == [2]
