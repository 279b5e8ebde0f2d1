"""The table of reruns in docs/reruns.md, held against a change of every setting."""

import re
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path
from typing import get_origin

import pytest

from nmt.errors import UserError
from nmt.plan import jobs
from nmt.plan.arguments.training import Train
from nmt.plan.receipts import Receipt
from nmt.plan.store import Store
from nmt.settings.loading import merge
from nmt.settings.reference import choices_in
from nmt.settings.section import sections_in
from nmt.settings.system import System
from tests.plan.plans import (
    BACKTRANSLATED,
    BASE,
    OPPOSITE,
    new_jobs,
    of_the_first_release,
    plan,
    trainings,
)

PAGE = (Path(__file__).parents[2] / "docs/reruns.md").read_text("utf-8")
ROWS = re.search(r"\| Change \| First stage.*?\n\|.*?\n(.*?)\n\n", PAGE, re.DOTALL)[1].splitlines()
FIRST_STAGES = {
    setting: re.findall(r"`(\w+)`", row.split("|")[2])
    for row in ROWS
    for setting in re.findall(r"`([\w.*]+)`", row.split("|")[1])
}
IN_ORDER = [
    *("fetch", "configure", "fetch_comet", "collect", "call"),
    *("fetch_encoder", "read", "align", "gather", "split", "clean"),
    *(
        "similarity",
        "threshold",
        "cross_entropy",
        "rescore",
        "tokenize",
        "subwords",
        "inherit",
        "binarize",
    ),
    *("backtranslate", "distill", "synthesize", "train", "average", "select", "ensemble"),
    *("export", "translate", "overlap", "measure", "comet", "score", "publish"),
]
ENTRIES = {"train": "a", "test": "t", "monolingual": "m"}
# A setting is changed in the first of these in which it has an effect.
CONTEXTS = [
    {},
    {"training": {"optimizer": "sgd", "schedule": "step", "plateau": {}}},
    {"model": {"architecture": "recurrent", "characters": {"encoder": "cnn"}}},
    {"decoding": {"method": "mbr"}},
    {"export": {"ctranslate2": "int8"}},
    {"data": {"dev": None, "test": None, "train": {"b": {"path": "b.tsv"}}}},
    {"data": {"train": {"a": {"source": "a.txt", "target": "b.txt", "align": {}}}}},
    {"cleaning": {"similarity": {}}},
    {"cleaning": {"dual_cross_entropy": {"forward": "one", "backward": "back"}}},
    *(
        {"backtranslation": {"monolingual": "m", "method": method, "system": system}}
        for method in ("noised_beam", "top_k")
        for system in ("back", None)
    ),
    {"start": {"model": "one"}},
    {"start": "hf:a/b", "lora": {}, "prompt": "{text}"},
    {"scoring": {"metrics": ["bleu", "comet"]}},
    {"ensemble": {"members": ["one"]}},
    {"combination": {"members": ["one", "two"], "method": "bottleneck"}},
    {"methods": {"distillation": {"teachers": "one"}}},
    {"methods": {"distillation": {"teachers": "one", "level": "sequence"}}},
    {"methods": {"online_backtranslation": {"monolingual": "m"}}},
    {"data": {}, "methods": {"denoising": {"monolingual": "m"}}},
    {"data": {}, "backtranslation": {"monolingual": "m"}},
    {"data": {"train": {"a": {"source": None, "target": None, "path": "a.tsv"}}}},
    {"data": {"dev": {"source": None, "target": None, "path": "d.tsv"}}},
    {"data": {"test": {"t": {"source": None, "target": None, "path": "t.tsv"}}}},
]
OTHERS = {"one": {"training": {"epochs": 3}}, "two": {"training": {"epochs": 1}}, "back": OPPOSITE}
MORE_TEXT = {"data": {"monolingual": {"n": {"source": "n.en", "target": "n.de"}}}}
VALUES = [2, 7, True, False, 64, 0.25, "two", "t", "n", "b", "back.seed2", "best", ";", "cp1252"]
VALUES += ["hf:a/b"]
SPECIAL = {
    "rows": ["1-5"],
    "members": [["two", "one.seed2"]],
    "commands": [{"mine": "score {translation}"}],
    "phases": [[{"steps": 5}, {}]],
    "plugins": [{"json:loads": None}],
    "length_penalty": [0.5],
    "pretrained": ["hf:a/b"],
    "comet_model": ["hf:a/b"],
    "glossary": [str(Path(__file__).parents[1] / "localisation/cases/terms.tsv")],
    "memory": [True],
    "prompt": ["Translate {text}"],
    "translations": [{"t": __file__}],
}
# These choose which data there is, and have tests of their own.
NOT_VARIED = (
    r"multilingual|.*(languages|mtdata)|"
    r"data\.(root|checksums|(dev|test|monolingual).*columns.weight)"
)


def settings_of(section, place=()):
    """Each setting's place, its field, and whether it is operational."""
    for name, field in section.model_fields.items():
        inner = next(sections_in(field.annotation), None)
        if inner and name != "phases":
            entry = [ENTRIES[name]] if get_origin(field.annotation) is dict else []
            yield from settings_of(inner, (*place, name, *entry))
        elif not re.match(NOT_VARIED, ".".join((*place, name))):
            yield (*place, name), field, name in section.operational


def nested(place, value):
    return reduce(lambda inner, name: {name: inner}, reversed(place), value)


def variations(place, field):
    """Pairs of plans that differ in this setting alone, in the contexts that can have it."""
    for number, context in enumerate(CONTEXTS):
        if place[0] not in context and number:
            continue
        if place[-1] in ("min_score", "max_score") and place[-2] not in str(context):
            continue  # or the threshold would also turn its filter on
        for value in SPECIAL.get(place[-1], [*choices_in(field.annotation), *VALUES]):
            changed = merge(merge(MORE_TEXT, context), nested(place, value))
            with suppress(ValueError, UserError, KeyError):
                if (
                    is_usable(place, value)
                    and System(**merge(BASE, changed)) != unchanged(number)[0]
                ):
                    yield unchanged(number)[1], plan(**OTHERS, it=changed)
                    break


@cache
def unchanged(number):
    settings = merge(MORE_TEXT, CONTEXTS[number])
    return System(**merge(BASE, settings)), plan(**OTHERS, it=settings)


def is_usable(place, value):
    """A name must be that of a system or a corpus, which only a loaded file checks."""
    names = ("model", "system", "teachers", "forward", "backward")
    if place[-1] in names:
        return value in ("two", "back.seed2")
    return value == {"monolingual": "n", "monitor": "t"}.get(place[-1], value)


def promised(place):
    """The stages that the table names, in its most specific row for a setting."""
    name = ".".join(place)
    rows = [row for row in FIRST_STAGES if re.match(f"{row.replace('*', '[^.]+')}($|[.])", name)]
    return FIRST_STAGES[max(rows, key=lambda row: (row.count("."), len(row)))]


@pytest.mark.parametrize("section", System.model_fields)
def test_each_setting_reruns_what_the_table_says(section):
    faults = {}
    for place, field, is_operational in settings_of(System):
        if place[0] != section:
            continue
        first = "nothing could be planned"
        for before, after in variations(place, field):
            assert [r.key for r in before.runs[:3]] == [r.key for r in after.runs[:3]]
            made = new_jobs(before, after)
            first = next((stage for stage in IN_ORDER if made[stage]), None)
            if first not in (None, "publish"):  # or it may have an effect in another context
                break
        has_own_row = ".".join(place) in FIRST_STAGES
        if first not in ([None] if is_operational and not has_own_row else promised(place)):
            faults[".".join(place)] = first
    assert not faults


@pytest.mark.parametrize("change", [{"decoding": {"beam": 2}}, {"scoring": {"metrics": ["ter"]}}])
@pytest.mark.parametrize("helper", ["back", "both", "nested"])
def test_a_new_search_or_metric_retrains_no_system_that_a_model_helps(change, helper):
    systems = {
        "back": OPPOSITE,
        "both": OPPOSITE | {"ensemble": ["back", "back.seed2"]},
        "nested": OPPOSITE | {"ensemble": ["both", "back.seed3"]},
        "helped": merge(BACKTRANSLATED, {"backtranslation": {"system": helper}})
        | {"cleaning": {"dual_cross_entropy": {"backward": helper}}},
    }
    changed = {name: merge(settings, change) for name, settings in systems.items()}
    made = new_jobs(plan(**systems), plan(**changed))
    assert made["score"] and not (made["train"] or made["backtranslate"] or made["rescore"])


def monitoring(name):
    return {
        "data": {"test": {"t": None, name: BASE["data"]["test"]["t"]}},
        "validation": {"monitor": name},
    }


def test_renaming_a_monitored_set_only_publishes():
    assert new_jobs(plan(a=monitoring("news")), plan(a=monitoring("blogs"))) == {"publish": 1}


def test_a_monitoring_training_of_the_first_release_is_kept(tmp_path):
    released = "01e1f7a2709f9aa5"
    of_the_first_release(tmp_path, released)
    assert plan(tmp_path, a=monitoring("news")).runs[0].train == released


def test_a_monitoring_training_of_the_first_release_can_be_extended(tmp_path):
    Store(of_the_first_release(tmp_path)).training_state("35312d2460947524", "key").mkdir(
        parents=True
    )
    longer = monitoring("news") | {"training": {"epochs": 99}}
    assert trainings(plan(tmp_path, a=longer))["a.seed1"]["lineage"] == "35312d2460947524"


@pytest.mark.parametrize("names", [("json:dumps", "json:loads"), ("json:dumps", "csv:reader")])
def test_swapping_two_plugins_retrains(names):
    one, other = ({"methods": {"plugins": dict.fromkeys(n)}} for n in (names, names[::-1]))
    assert new_jobs(plan(a=one), plan(a=other))["train"] == 1


@pytest.mark.parametrize(
    "change", [{"precision": "float32"}, {"device": "cpu"}, {"micro_batch_tokens": 9}]
)
def test_systems_that_differ_in_their_arithmetic_alone_both_train(change):
    ((setting, value),), own = change.items(), {"training": change}
    planned = plan(a={}, b=own, c={"decoding": {"beam": 1}})
    a, b, c = (planned.jobs[run.train].given(Train) for run in planned.runs)
    assert a == c and a.lineage != b.lineage
    assert getattr(b.training, setting) == value != getattr(a.training, setting)
    assert planned.runs[1].params[f"training.{setting}"] == value


@pytest.mark.parametrize("trained", ["a", "b"])
def test_a_rival_in_precision_neither_retrains_a_system_nor_takes_its_result(tmp_path, trained):
    systems = {"a": {}, "b": {"training": {"precision": "float32"}}}
    alone = plan(tmp_path, **{trained: systems[trained]})
    job = alone.jobs[alone.runs[0].train]
    Receipt(job.name, job.arguments).write(Store(tmp_path).result("train", job.key))
    assert [run.system for run in plan(tmp_path, **systems).runs if run.train == job.key] == [
        trained
    ]


def test_a_system_keeps_its_precision_where_a_helper_is_the_same_model():
    filtered = {"cleaning": {"dual_cross_entropy": True}, "training": {"precision": "bfloat16"}}
    found = trainings(plan(first=filtered, plain={}))
    assert found["plain.seed1"]["training"]["precision"] == "auto" and len(found) == 3


def test_a_data_position_needs_the_same_batches():
    tuned = {"start": {"model": "a", "data_position": True}, "training": {"batch_tokens": 99}}
    with pytest.raises(UserError, match=r"need the same `training\.batch_tokens`"):
        plan(a={}, b=tuned)


def test_the_shards_of_distillation_change_only_the_shards():
    def student(**more):
        return {"methods": {"distillation": {"teachers": "a", "level": "sequence", **more}}}

    assert new_jobs(plan(a={}, b=student()), plan(a={}, b=student(shards=7))) == {"distill": 7}


@pytest.mark.parametrize("link", ["start", "combination"])
def test_planning_is_linear_in_the_depth_of_a_chain(monkeypatch, link):
    calls = []
    monkeypatch.setattr(jobs, "job_key", lambda *a, key=jobs.job_key: calls.append(a) or key(*a))

    def work(depth):
        chain = {
            f"s{i + 1}": {link: f"s{i}" if link == "start" else [f"s{i}", f"s{i}"]}
            for i in range(depth)
        }
        calls.clear()
        assert len(trainings(plan(s0={}, **chain))) == depth + 1
        return len(calls)

    assert work(30) - work(20) == work(20) - work(10)
