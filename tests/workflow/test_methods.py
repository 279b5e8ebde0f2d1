"""Methods that are stages of the DAG, from the configuration to the published files."""

import pytest

from nmt import Translator, read_results
from nmt.settings.loading import merge
from tests.in_process import run_in_process
from tests.project import BASELINE, Project

pytestmark = pytest.mark.lengthy


def test_systems_that_build_on_each_other(tmp_path, model_folder):
    teaching = {"teachers": ["baseline", "joint"], "level": "sequence", "search": "mbr"}
    judging = {"forward": str(model_folder), "max_score": 2}
    systems = {
        "baseline": {"checkpoints": {"score_on_test": True}},
        "joint": {"methods": {"online_backtranslation": "toy"}},
        "student": {"methods": {"distillation": teaching}, "backtranslation": None},
        "filtered": {"cleaning": {"dual_cross_entropy": judging}},
        "joined": {"combination": {"members": ["baseline", "filtered"], "method": "bottleneck"}},
        "rounds": {"backtranslation": {"monolingual": "toy", "rounds": 2, "method": "top_k"}},
    }
    data = {
        "train": {"toy": {"rows": "1-40"}},
        "test": {"source": "test.en", "target": "test.de"},
        "monolingual": {"toy": {"source": "mono.en", "target": "mono.de"}},
    }
    changes = {
        "data": data,
        "training": {"steps": 4},
        "validation": {"samples": 0},
        "decoding": {"method": "greedy", "max_length_ratio": 1, "max_length_margin": 1},
        "systems": systems,
    }
    plan, store = run_in_process(Project.create(tmp_path, merge(BASELINE, changes)).config)

    scores = read_results(store.output).scores
    scored = set(zip(scores.system, scores.checkpoint, scores.test_set, strict=True))
    assert {(name, "selected", "test") for name in (*systems, "joint.reverse")} <= scored
    assert ("baseline", "average_last", "test") in scored
    assert Translator(store.model("joint.reverse")).languages == ("de", "en")
    trainings = [job.name for job in plan.jobs.values() if job.stage == "train"]
    assert sum(name.startswith("rounds.") for name in trainings) == 3  # and `filtered`'s backward
    assert "rounds" in store.report.read_text("utf-8")
