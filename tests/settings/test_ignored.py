"""Top-level settings that no system can use get a warning. The plan shows which those are."""

import pytest

from nmt.driver.dag import Dag
from nmt.plan.planner import plan_experiment
from tests.plan.plans import by_name

OUTSIDE, PRETRAINED = "{command: cat}", "{pretrained: 'hf:a/b'}"
SETTINGS = [
    "training: {epochs: 2}",
    "training: {device: cpu}",
    "validation: {every: 5}",
    "validation: {metric: ter}",
    "model: {width: 64}",
    "cleaning: false",
    "methods: {rdrop: true}",
    "decoding: {beam: 2}",
]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("system", [OUTSIDE, PRETRAINED, "{pretrained: 'hf:a/b', memory: true}"])
def test_a_setting_gets_a_warning_exactly_if_it_changes_no_job(load, system, setting):
    def jobs(experiment):
        planned = plan_experiment(experiment, by_name).jobs
        return {key: job.arguments for key, job in planned.items() if job.stage != "publish"}

    plain, changed = (load(f"{more}\nsystems: {{a: {system}}}") for more in ("", setting))
    assert not plain.warnings
    assert bool(changed.warnings) == (jobs(plain) == jobs(changed))


def test_one_system_that_trains_is_enough(load):
    assert not load(f"training: {{epochs: 2}}\nsystems: {{a: {OUTSIDE}, b: {{}}}}").warnings


def test_the_warning_is_shown_with_its_line(load, tmp_path, monkeypatch, capsys):
    load(f"training: {{epochs: 2, device: cpu}}\nsystems: {{a: {PRETRAINED}}}")
    monkeypatch.chdir(tmp_path)
    Dag.from_config([tmp_path / "my.yaml"], {}, looking_only=True)
    assert capsys.readouterr().err == (
        f"Warning: {tmp_path / 'my.yaml'}, line 6: training: `epochs` has no effect, since no "
        "system trains. Remove it.\n"
    )
