import hashlib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from nmt.errors import UserError
from nmt.plan.digests import Digests
from nmt.plan.planner import plan_experiment
from nmt.plan.store import Store
from nmt.settings.loading import load_experiment, merge
from tests.plan.plans import BACKTRANSLATED, BASE, new_jobs, of_the_first_release, plan, trainings


def test_keys_stay_what_users_have_stored(tmp_path):
    # A change here retrains every user's models, and should come only from a stage's version.
    (run,) = plan(of_the_first_release(tmp_path), a=BACKTRANSLATED).runs
    assert (run.train, run.scores["t"]) == ("8390dfe5e4aeb736", "df71d57c7ec0451d")
    assert plan(a=BACKTRANSLATED).runs[0].train == "08412c4947dbdf60"


def test_a_folder_keeps_its_edition_of_the_auto_rules(tmp_path):
    def editions(folder):
        return {given["auto_rules"] for given in trainings(plan(folder, a=BACKTRANSLATED)).values()}

    plan(tmp_path / "new", a={}).save(Store(tmp_path / "new"))
    unfinished = plan(a={})
    for given in trainings(unfinished).values():
        del given["auto_rules"]
    unfinished.save(Store(tmp_path / "unfinished"))
    assert editions(tmp_path / "empty") == editions(tmp_path / "new") == {2}
    assert editions(of_the_first_release(tmp_path)) == editions(tmp_path / "unfinished") == {1}


@pytest.mark.parametrize("model", [{"preset": "tiny"}, {"architecture": "recurrent"}])
def test_a_model_that_the_auto_rules_leave_alone_has_one_key_under_both(tmp_path, model):
    old, new = plan(of_the_first_release(tmp_path), a={"model": model}), plan(a={"model": model})
    assert old.runs[0].train == new.runs[0].train


@pytest.mark.parametrize(
    "change",
    [
        {"training": {"device": "cpu", "micro_batch_tokens": 64, "log_every": 1}},
        {"checkpoints": {"save_every": 7}, "decoding": {"batch_tokens": 99}},
        {"model": {"dropout": "auto"}, "decoding": {"length_penalty": 1}},
        {"data": {"root": "/elsewhere"}},
    ],
)
def test_what_changes_no_result_changes_no_key(change):
    assert not new_jobs(plan(a=BACKTRANSLATED), plan(a=merge(BACKTRANSLATED, change)))


def test_names_and_order_of_corpora_retrain_nothing():
    a, b = BASE["data"]["train"]["a"], {"source": "b.en", "target": "b.de"}
    before = plan(s={"data": {"train": {"b": b}}})
    after = plan(renamed={"data": {"train": {"a": None, "first": b, "second": a}}})
    assert new_jobs(before, after) == {"publish": 1}


def test_a_url_and_a_local_copy_share_everything():
    checksums = {"a.en": hashlib.sha256(b"a.en").hexdigest()}
    url = "https://example.org/a.en"
    remote = {"data": {"train": {"a": {"source": url}}, "checksums": {url: checksums["a.en"]}}}
    assert new_jobs(plan(a={}), plan(a=remote)) == {"download": 1}


def test_a_local_file_must_match_its_checksum():
    with pytest.raises(UserError, match=r"a\.en has the SHA-256"):
        plan(a={"data": {"checksums": {"a.en": "0" * 64}}})


def test_tag_noise_and_upsampling_reuse_the_translations():
    change = {"backtranslation": {"tag": False, "upsample": 3, "method": "noised_beam"}}
    made = new_jobs(plan(a=BACKTRANSLATED), plan(a=merge(BACKTRANSLATED, change)))
    assert (made["backtranslate"], made["synthesize"], made["train"]) == (0, 1, 1)


def test_the_number_of_shards_changes_only_the_shards():
    more = merge(BACKTRANSLATED, {"backtranslation": {"shards": 3}})
    assert new_jobs(plan(a=BACKTRANSLATED), plan(a=more)) == {"backtranslate": 3}


def test_a_helper_is_not_scored_with_the_other_languages_tokeniser():
    found = trainings(plan(a=merge(BACKTRANSLATED, {"scoring": {"tokenizer": "char"}})))
    assert [t["scoring"]["tokenizer"] for t in found.values()] == [None, "char"]


def test_upsampling_and_the_tag_reach_training():
    change = {"backtranslation": {"upsample": 3}}
    real, synthetic = trainings(plan(a=merge(BACKTRANSLATED, change)))["a.seed1"]["corpora"]
    assert (real["repeat"], synthetic["tagged"]) == (3, True)


def test_two_rounds_alternate_direction_and_build_on_the_first():
    twice = merge(BACKTRANSLATED, {"backtranslation": {"rounds": 2}})
    found = {
        name: (t["dev"][0]["direction"]["source"], len(t["corpora"]))
        for name, t in trainings(plan(a=twice)).items()
    }
    assert found == {
        "a.seed1.reverse1": ("de", 1),
        "a.seed1.forward1": ("en", 2),
        "a.seed1.reverse2": ("de", 2),
        "a.seed1": ("en", 2),
    }
    assert new_jobs(plan(a=BACKTRANSLATED), plan(a=twice))["train"] == 2


def test_a_named_backtranslator_is_the_reverse_model():
    back = {"languages": {"source": "de", "target": "en"}}
    named = merge(BACKTRANSLATED, {"backtranslation": {"system": "back"}})
    assert new_jobs(plan(a=BACKTRANSLATED), plan(back=back, a=named))["train"] == 0


def test_only_the_limit_is_left_out_of_a_lineage():
    lineages = [
        trainings(plan(a={"training": training}))["a.seed1"]["lineage"]
        for training in ({"steps": 5}, {"epochs": 9}, {"steps": 5, "learning_rate": 0.1})
    ]
    assert lineages[0] == lineages[1] != lineages[2]


RECIPES = Path(__file__).parents[2] / "config"


@pytest.mark.parametrize(
    ("recipe", "folder"), [("multi30k", "raw"), ("multi30k-paper", "tok"), ("low-resource", "raw")]
)
def test_recipes_have_the_checksums_of_the_real_files(public_data, tmp_path, recipe, folder):
    local = {"data": {"root": str(public_data / "multi30k/task1" / folder)}}
    on_disk, by_url = (
        plan_experiment(load_experiment(RECIPES / f"{recipe}.yaml", c), Digests(tmp_path / "cache"))
        for c in (local, {})
    )
    assert new_jobs(on_disk, by_url) == {"download": 6}


def test_shards_are_jobs_that_one_training_joins():
    sharded = plan(a={"data": {"train": {"a": {"shards": 3}}}})
    made = new_jobs(plan(a={}), sharded)
    assert (made["clean"], made["tokenize"], made["binarize"], made["subwords"]) == (0, 3, 3, 1)
    (corpus,) = trainings(sharded)["a.seed1"]["corpora"]
    assert len(set(corpus["binarized"])) == 3


def test_cleaning_changes_neither_the_split_nor_what_is_read():
    held_out = {"data": {"dev": None}}
    made = new_jobs(plan(a=held_out), plan(a=held_out | {"cleaning": False}))
    assert (made["read"], made["split"], made["clean"]) == (0, 0, 1)


def test_an_ensemble_of_seeds_trains_only_its_members():
    made = plan(a={}, both={"ensemble": ["a", "a.seed7"]})
    assert {name: t["seed"] for name, t in trainings(made).items()} == {"a.seed1": 1, "a.seed7": 7}


@pytest.mark.parametrize("section", ["ensemble", "combination"])
@pytest.mark.parametrize(
    "change", [{"subwords": {"size": 99}}, {"model": {"reverse_target": True}}]
)
def test_members_with_different_vocabularies_are_both_named(section, change):
    with pytest.raises(UserError, match=r"'a' has bpe of size auto .* 'b' has bpe of size"):
        plan(a={}, b=change, both={section: ["a", "b"]})


def test_fine_tuning_keeps_the_vocabulary_and_scores_the_start_on_both_devs():
    data = {
        "train": {"a": None, "b": {"source": "b.en", "target": "b.de"}},
        "dev": {"source": "e.en"},
    }
    made = plan(
        a={},
        tuned={"start": {"model": "a", "old_data": 2}, "data": data},
        both={"ensemble": ["a", "tuned"]},
    )
    assert new_jobs(plan(a={}), made)["subwords"] == 0
    assert [c.get("share") for c in trainings(made)["tuned.seed1"]["corpora"]] == [None, 2]
    assert set(made.runs[1].scores) == {
        f"{s}{c}" for s in ("dev", "t", "a.dev") for c in ("", "/start")
    }


def test_the_forward_judge_of_dual_cross_entropy_is_the_unfiltered_system():
    made = new_jobs(plan(a={}), plan(a={}, b={"cleaning": {"dual_cross_entropy": True}}))
    assert (made["train"], made["rescore"], made["subwords"], made["clean"]) == (2, 1, 0, 0)


def test_a_further_metric_retrains_nothing():
    assert not new_jobs(plan(a={}), plan(a={"scoring": {"metrics": ["ter"]}}))["train"]


def test_sequence_level_distillation_is_stages():
    teaching = {
        "teachers": ["a", "a.seed2"],
        "level": "sequence",
        "search": "mbr",
        "keep_real": False,
    }
    made = plan(a={}, student={"methods": {"distillation": teaching}})
    shards = [job.arguments for job in made.jobs.values() if job.stage == "distill"]
    assert {(s["decoding"]["method"], s["selection"]["result"].split("/")[1]) for s in shards} == {
        ("mbr", "ensemble")
    }
    assert [c.get("repeat") for c in trainings(made)["student.seed1"]["corpora"]] == [0, 1]


def test_the_device_and_the_precision_reach_every_stage_that_runs_a_model():
    hardware = {"device": "cuda", "precision": "float32"}
    teaching = {"distillation": {"teachers": ["a"], "level": "sequence"}}
    made = plan(
        a=BACKTRANSLATED | {"training": hardware, "cleaning": {"dual_cross_entropy": True}},
        student={"training": hardware, "methods": teaching},
    )
    for stage in ("train", "select", "translate", "backtranslate", "distill", "cross_entropy"):
        given = [job.arguments for job in made.jobs.values() if job.stage == stage]
        assert given and all(hardware.items() <= a.get("training", a).items() for a in given), stage


def test_a_word_level_teacher_needs_the_students_vocabulary():
    with pytest.raises(
        UserError, match=r"this system has bpe of size 99 .* 'a' has bpe of size auto"
    ):
        plan(a={}, b={"subwords": {"size": 99}, "methods": {"distillation": "a"}})


def test_ratios_become_shares_of_an_epoch():
    corpora = {"a": {"ratio": 3}, "b": {"source": "b.en", "target": "b.de", "ratio": 1}}
    found = trainings(plan(a={"data": {"train": corpora}}))["a.seed1"]["corpora"]
    assert sorted(corpus["share"] for corpus in found) == [0.25, 0.75]


def test_joint_training_publishes_both_directions_of_one_training():
    there, back = plan(a={"methods": {"online_backtranslation": "m"}}).runs
    assert (back.system, back.train) == ("a.reverse", there.train) and back.select != there.select


def test_scoring_every_candidate_on_test_retrains_nothing():
    made = new_jobs(plan(a={}), plan(a={"checkpoints": {"score_on_test": True}}))
    assert made == {"translate": 6, "score": 6, "publish": 1}


def test_the_e2e_recipe_finds_the_files_as_they_are(public_data, tmp_path):
    experiment = load_experiment(RECIPES / "e2e.yaml", {"data": {"root": str(public_data / "e2e")}})
    jobs = plan_experiment(experiment, Digests(tmp_path / "cache")).jobs.values()
    assert sorted(j.arguments["shape"] for j in jobs if j.stage == "read") == [
        "grouped",
        "grouped",
        "pairs",
    ]


def test_old_data_is_what_the_starting_system_trained_on():
    tuned = {"start": {"model": "a", "old_data": 1}}
    jobs = plan(a={"cleaning": {"dual_cross_entropy": True}}, tuned=tuned).jobs
    (filtered,) = (key for key, job in jobs.items() if job.stage == "rescore")
    assert any(job.stage == "clean" and filtered in job.inputs for job in jobs.values())
    assert_no_cycle(jobs)


def test_no_training_waits_for_a_check_of_its_own_result():
    jobs = plan(tuned={"start": "hf:owner/name"}, again={"pretrained": "tuned"}).jobs
    assert_no_cycle(jobs)


def assert_no_cycle(jobs):
    TopologicalSorter({key: [*job.inputs, *job.after] for key, job in jobs.items()}).prepare()
