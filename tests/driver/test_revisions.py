"""An upgrade revises a cheap stage, and the same command is run on a finished output folder."""

import pytest

from nmt.plan.arguments.text import Clean, Read
from nmt.stages import clean
from tests.damage import outputs
from tests.driver.test_damage import as_first_released, due, rerun, result

pytestmark = pytest.mark.xdist_group("finished")


@pytest.fixture(params=["with digests", "first release"])
def upgraded(project, monkeypatch, request):
    if request.param == "first release":
        as_first_released(project, kept=())
    else:
        for stage in (Read, Clean):
            monkeypatch.setattr(stage, "revision", stage.revision + 1)
    return project


def trained_at(project):
    return (result(project, "train", "baseline.seed1") / "job.json").stat().st_mtime_ns


def test_text_that_comes_out_the_same_retrains_nothing(finished, upgraded):
    before = trained_at(upgraded)
    assert "an upgrade has revised" in due(upgraded)["read toy"]
    assert not rerun(upgraded)
    assert trained_at(upgraded) == before
    assert outputs(upgraded) == outputs(finished) and not due(upgraded)


@pytest.mark.slow
def test_text_that_comes_out_differently_retrains(finished, upgraded, monkeypatch):
    before, kept = trained_at(upgraded), clean.Cleaned.kept
    monkeypatch.setattr(clean.Cleaned, "kept", lambda self: list(kept(self))[5:])
    assert not rerun(upgraded)
    assert trained_at(upgraded) > before
    assert outputs(upgraded) != outputs(finished) and not due(upgraded)
