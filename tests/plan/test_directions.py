"""Experiments with many languages, from their files to their plans."""

import pytest
import yaml

from nmt.corpus.files import sha256_of
from nmt.errors import UserError
from nmt.plan.arguments.evaluation import Publish
from nmt.plan.arguments.text import Read
from nmt.plan.arguments.training import Train
from nmt.plan.planner import plan_experiment
from nmt.settings.loading import load_experiment, merge
from nmt.stages.read import reader_of
from tests.plan.plans import new_jobs

BY_TARGET = {
    "languages": {"source": "es", "target": ["aym", "bzd"]},
    "data": {
        "train": {"bible": {"source": "{target}/train.es", "target": "{target}/train.{target}"}},
        "dev": {"source": "{target}/dev.es", "target": "{target}/dev.{target}"},
    },
    "systems": {"joint": {}, "separate": {"multilingual": False}},
}
MONOLINGUAL = {"web": {"target": "{target}/mono.{target}"}}
ALL_WAYS = {
    "languages": {"source": ["en", "de", "fr"], "target": ["en", "de", "fr"]},
    "data": {
        "train": {
            "source": "train.{source}-{target}.{source}",
            "target": "train.{source}-{target}.{target}",
        },
        "dev": {"source": "dev.{source}", "target": "dev.{target}"},
    },
}


@pytest.fixture
def plan(tmp_path):
    files = [
        f"{language}/{part}.{side}"
        for language in ("aym", "bzd", "cni")
        for part in ("train", "dev", "mono")
        for side in ("es", language)
    ]
    files += [f"train.en-{other}.{side}" for other in ("de", "fr") for side in ("en", other)]
    for name in (*files, "dev.en", "dev.de", "dev.fr"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)

    def plan(settings, **changes):
        settings = merge(settings, changes) | {"output": str(tmp_path / "results")}
        (tmp_path / "my.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
        return plan_experiment(load_experiment(tmp_path / "my.yaml"), sha256_of)

    return plan


def files_read(planned, name):
    """By direction, the names of the files that a corpus is read from."""
    reads = (j.given(Read) for j in planned.jobs.values() if j.stage == "read" and name in j.name)
    return {f"{r.source}-{r.target}": [file.path.name for file in r.files] for r in reads}


def outcomes(planned):
    return planned.jobs[planned.publish].given(Publish).outcomes


def training(planned, name):
    (job,) = (j for j in planned.jobs.values() if (j.stage, j.name) == ("train", name))
    return job.given(Train)


def test_a_joint_model_and_separate_ones_stand_side_by_side(plan):
    found = {outcome.folder: list(outcome.scores) for outcome in outcomes(plan(BY_TARGET))}
    assert found == {
        "joint": ["dev.es-aym", "dev.es-bzd"],
        "separate/es-aym": ["dev.es-aym"],
        "separate/es-bzd": ["dev.es-bzd"],
    }


def test_a_new_language_leaves_the_others_corpora_and_separate_models_alone(plan):
    one = plan(BY_TARGET, languages={"target": "aym"})
    two, three = plan(BY_TARGET), plan(BY_TARGET, languages={"target": ["cni", "bzd", "aym"]})
    for before, after in ((one, two), (two, three)):
        made = new_jobs(before, after)
        assert (made["read"], made["clean"], made["train"]) == (2, 1, 2)
    assert list(outcomes(one)[0].scores) == ["dev"]
    assert new_jobs(two, plan(BY_TARGET, languages={"target": ["bzd", "aym"]})) == {"publish": 1}


def test_files_serve_both_ways_and_a_direction_without_pairs_is_zero_shot(plan):
    planned = plan(ALL_WAYS)
    assert files_read(planned, "train") == {
        "en-de": ["train.en-de.en", "train.en-de.de"],
        "de-en": ["train.en-de.de", "train.en-de.en"],
        "en-fr": ["train.en-fr.en", "train.en-fr.fr"],
        "fr-en": ["train.en-fr.fr", "train.en-fr.en"],
    }
    (outcome,) = outcomes(planned)
    assert outcome.zero_shot == ["dev.de-fr", "dev.fr-de"] and len(outcome.scores) == 6
    assert len(training(planned, "baseline.seed1").dev) == 4
    separate = plan(ALL_WAYS, multilingual=False)
    (warning,) = separate.jobs[separate.publish].given(Publish).warnings
    assert len(outcomes(separate)) == 4 and "no model for de-fr, fr-de" in warning


@pytest.mark.parametrize(
    ("only", "expected"),
    [("en", "en-de en-fr de-en fr-en"), (["en-de", "fr-en"], "en-de fr-en")],
)
def test_directions_can_be_limited(plan, only, expected):
    (outcome,) = outcomes(plan(ALL_WAYS, languages={"only": only}))
    assert list(outcome.scores) == [f"dev.{direction}" for direction in expected.split()]


def test_a_plain_heading_serves_a_regional_code_unless_that_is_ambiguous(plan, tmp_path):
    (tmp_path / "terms.csv").write_text("es,de,pt,pt-PT\nperro,Hund,cachorro,cão\n")
    data = {"train": "terms.csv", "dev": None}

    def served(*targets):
        return set(
            files_read(plan(BY_TARGET, languages={"target": [*targets]}, data=data), "train")
        )

    assert served("de-DE", "pt-PT") == {"es-de-DE", "es-pt-PT"}
    with pytest.raises(UserError, match="no corpus or set has text in pt-BR"):
        served("pt-BR", "pt-PT")
    with pytest.raises(UserError, match=r"terms\.csv has pairs for none of the directions es-fr"):
        served("fr", "it")


def test_a_table_serves_the_directions_that_it_holds(plan, tmp_path):
    (tmp_path / "terms.csv").write_text("English,French\ndog,chien\n")
    data = {"train": {"source": None, "target": None, "path": "terms.csv"}}
    planned = plan(ALL_WAYS, data=data, multilingual=False)
    assert set(files_read(planned, "train")) == {"en-fr", "fr-en"}


def test_one_file_serves_the_opposite_direction_only_with_its_sides_exchanged(plan, tmp_path):
    (tmp_path / "en-de.tsv").write_text("the dog\tder Hund\n")
    both = {"source": ["en", "de"], "target": ["en", "de"]}
    train = {"source": None, "target": None, "path": "{source}-{target}.tsv"}

    def pairs(**more):
        planned = plan(ALL_WAYS, languages=both, data={"train": train | more})
        reads = (j for j in planned.jobs.values() if (j.stage, j.name[:5]) == ("read", "train"))
        return {job.name: unit[:2] for job in reads for unit in reader_of(job.given(Read))}

    expected = {
        "train.en-de": ("the dog", ("der Hund",)),
        "train.de-en": ("der Hund", ("the dog",)),
    }
    with pytest.raises(UserError, match="column is in, so it cannot be used for de-en"):
        pairs()
    assert pairs(columns={"source": 1, "target": 2}) == expected
    (tmp_path / "en-de.tsv").write_text("en\tde\nthe dog\tder Hund\n")
    assert pairs() == expected
    (tmp_path / "en-de.tsv").write_text("x_de\tx_en\nder Hund\tthe dog\n")
    assert (
        pairs(path="en-de.tsv", columns={"source": "x_{source}", "target": "x_{target}"})
        == expected
    )


def test_a_direction_that_the_start_has_learnt_is_not_zero_shot(plan):
    only_new = {"bible": {"languages": {"source": "es", "target": "cni"}}}
    grown = {"languages": {"target": ["aym", "cni"]}, "data": {"train": only_new}}
    assert not outcomes(plan(BY_TARGET, systems={"grown": grown | {"start": "joint"}}))[
        -1
    ].zero_shot
    with pytest.raises(UserError, match="es-aym has no new pairs"):
        plan(BY_TARGET, systems={"grown": grown | {"start": {"model": "joint", "old_data": 1}}})


def test_a_separate_model_of_both_ways_is_published_under_each(plan):
    changes = {"data": {"monolingual": MONOLINGUAL}, "systems": {"joint": None}}
    planned = plan(BY_TARGET, methods={"online_backtranslation": "web"}, **changes)
    assert [o.folder for o in outcomes(planned)[:2]] == [
        "separate/es-aym",
        "separate.reverse/aym-es",
    ]


def test_corpora_and_sets_may_name_their_direction(plan):
    def named(target):
        files = {"source": f"{target}/dev.es", "target": f"{target}/dev.{target}"}
        return files | {"languages": {"source": "es", "target": target}}

    data = {"train": {"extra": named("bzd")}, "dev": [named("aym"), named("bzd")]}
    planned = plan(BY_TARGET, data=data)
    assert list(files_read(planned, "extra")) == ["es-bzd"]
    assert training(planned, "joint.seed1").dev == training(plan(BY_TARGET), "joint.seed1").dev


def test_each_direction_holds_out_its_own_sets_and_is_kept_from_the_others(plan):
    planned = plan(BY_TARGET, data={"dev": None})
    assert list(outcomes(planned)[0].scores)[:2] == ["dev.es-aym", "test.es-aym"]
    excluding = [job.arguments for job in planned.jobs.values() if job.stage == "exclude"]
    assert [[s["stored"]["target"] for s in job["held_out"]] for job in excluding] == [
        ["bzd", "bzd"],
        ["aym", "aym"],
    ]


def test_one_opposite_model_back_translates_every_direction_that_has_text(plan, tmp_path):
    (tmp_path / "cni/mono.cni").unlink()
    planned = plan(
        BY_TARGET,
        languages={"target": ["aym", "bzd", "cni"]},
        data={"monolingual": MONOLINGUAL},
        backtranslation={"monolingual": "web", "shards": 1},
        systems={"separate": None},
    )
    shards = [job.arguments["selection"] for job in planned.jobs.values() if "backtr" in job.stage]
    assert [shard["direction"]["source"] for shard in shards] == ["aym", "bzd"]
    assert len({shard["result"] for shard in shards}) == 1
    helper = training(planned, "joint.seed1.reverse1")
    assert {str(corpus.direction) for corpus in helper.corpora} == {"aym-es", "bzd-es", "cni-es"}


def test_separate_models_can_teach_a_joint_one(plan):
    teaching = {"teachers": "separate", "level": "sequence", "shards": 1}
    planned = plan(BY_TARGET, systems={"student": {"methods": {"distillation": teaching}}})
    teachers = [j.arguments["selection"] for j in planned.jobs.values() if j.stage == "distill"]
    assert [t["result"] for t in teachers] == [str(o.selection) for o in outcomes(planned)[1:3]]


def test_the_start_is_scored_only_where_it_has_the_languages(plan):
    added = {"start": "joint", "languages": {"target": ["aym", "cni"]}}
    outcome = outcomes(plan(BY_TARGET, systems={"added": added}))[-1]
    assert list(outcome.scores) == ["dev.es-aym", "dev.es-cni"]
    assert list(outcome.other_scores["start"]) == ["dev.es-aym"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"data": {"train": {"bible": {"target": "aym/train.aym"}}}},
            r"line \d+: data.train.bible: .* Use \{target\} in their paths, or add `languages",
        ),
        ({"languages": {"source": ["es", "aym"]}}, "several source languages"),
        ({"languages": {"target": ["aym", "bdz"]}}, "no corpus or set has text in bdz"),
        ({"languages": {"target": ["aym", "aym"]}}, "the same language twice"),
        ({"languages": {"only": ["aym", "es-cni"]}}, "'es-cni' is neither one of the languages"),
        ({"data": {"dev": {"target": "{target}/deb.{target}"}}}, "no file .*aym/deb.aym"),
        (
            {"data": {"test": {"source": "{target}/test.es"}}},
            "no files were found for any direction",
        ),
        (
            {"data": {"dev": {"languages": {"source": "es", "target": "aym"}}}},
            "no files for es-bzd",
        ),
        ({"data": {"dev": {"languages": {"source": "es", "target": "de"}}}}, "none of the exp"),
        ({"data": {"dev": [BY_TARGET["data"]["dev"]] * 2}}, "has two sets for es-aym"),
        ({"data": {"train": {"x": "dev.en"}}}, r"dev\.en"),
        ({"systems": {"joint": {"languages": {"only": ["aym", "bdz"]}}}}, "'bdz' is neither"),
        ({"languages": {"target": "aym, bzd"}}, r"in brackets, as in \[aym, bzd\]"),
        (
            {"data": {"train": {"bible": {"languages": {"source": "es", "target": "aym"}}}}},
            "no training corpus has bzd as its target",
        ),
        ({"methods": {"reinforce": True}}, "Set `reward: chrf`"),
        (
            {
                "data": {"monolingual": MONOLINGUAL},
                "systems": {
                    "back": {"languages": {"source": "aym", "target": "es"}},
                    "joint": {"backtranslation": {"monolingual": "web", "system": "back"}},
                },
            },
            "from aym to es, so it cannot translate the monolingual text in bzd",
        ),
        ({"subwords": {"joint": False}}, "needs one vocabulary"),
        ({"methods": {"bidirectional": True}}, "do not work in a multilingual model"),
        ({"scoring": {"tokenizer": "zh"}}, "suits one language only"),
        ({"systems": {"both": {"ensemble": ["separate"]}}}, "Set `multilingual: false` here too"),
        (
            {"languages": {"target": "aym"}, "multilingual": {"temperature": 2}},
            "`temperature` has no effect",
        ),
    ],
)
def test_what_is_ambiguous_or_missing_is_named(plan, changes, message):
    with pytest.raises(UserError, match=message):
        plan(BY_TARGET, **changes)


def test_a_placeholder_without_quotes_gets_advice(tmp_path):
    (tmp_path / "my.yaml").write_text("data:\n  dev:\n    source: {target}/dev.es\n")
    with pytest.raises(UserError, match=r"line 3: .* Put quotes around a path"):
        load_experiment(tmp_path / "my.yaml")


def test_the_back_translator_of_a_task_in_one_language_goes_the_other_way(plan):
    planned = plan(
        {
            "languages": {"source": "en", "target": "en"},
            "data": {
                "train": {"source": "train.en-de.en", "target": "train.en-fr.en"},
                "monolingual": {"web": {"target": "dev.en"}},
            },
            "backtranslation": {"monolingual": "web"},
        }
    )
    (corpus,) = training(planned, "baseline.seed1.reverse1").corpora
    assert corpus.direction.arrange(("faulty", "right"), corpus.stored) == ("right", "faulty")
