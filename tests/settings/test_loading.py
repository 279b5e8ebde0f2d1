from pathlib import Path

import pytest
import yaml

from nmt.errors import UserError
from nmt.settings.loading import load_experiment
from nmt.settings.reference import reference

MONO = "  monolingual: {m: {target: m.de}}\n"
REVERSE = "languages: {source: de, target: en}"


def test_three_settings_are_enough(load, tmp_path):
    experiment = load()
    assert (list(experiment.systems), experiment.seeds) == (["baseline"], [1])
    assert experiment.output == Path.cwd() / "results"
    assert experiment.systems["baseline"].data.locate("a.en") == str(tmp_path / "a.en")


@pytest.mark.parametrize("code", ["no", "on", "NO", "y"])
def test_a_language_is_never_a_boolean(load, code):
    assert load(replace=("target: de", f"target: {code}")).languages.target == [code]


def test_numbers_are_read_as_people_write_them(load):
    system = load(
        "training: {learning_rate: 1e-3, steps: 1e5, batch_tokens: 25_000, warmup_steps: 010}"
    ).systems["baseline"]
    training = system.training
    assert (training.learning_rate, training.steps) == (0.001, 100_000)
    assert (training.batch_tokens, training.warmup_steps) == (25_000, 10)


def test_names_that_look_like_numbers_keep_their_digits(load):
    assert list(load("systems: {2.10: {}, 007: }").systems) == ["2.10", "007"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(load, encoding):
    assert load("name: größer\r\n", ("\n", "\r\n"), encoding).name == "größer"


def test_a_system_overrides_key_by_key(load):
    systems = load(
        "model: {preset: tiny, dropout: 0.2}\ntraining: {epochs: 3}\n"
        "systems:\n  plain:\n"
        "  deep: {model: {encoder_layers: 6}, training: {epochs: null, steps: 9}}"
    ).systems
    assert (systems["plain"].model.encoder_layers, systems["plain"].training.epochs) == (None, 3)
    deep = systems["deep"]
    assert (deep.model.encoder_layers, deep.model.dropout) == (6, 0.2)
    assert (deep.training.epochs, deep.training.steps) == (None, 9)


def test_anchors_and_merge_keys(load):
    systems = load(
        "systems:\n  a: &a {model: {heads: 2}}\n  b: {<<: *a, decoding: {beam: 2}}"
    ).systems
    assert (systems["b"].model.heads, systems["b"].decoding.beam) == (2, 2)


def test_a_lone_test_set_needs_no_name(load):
    data = load("  test: {source: d.en, target: [d.de, a.de]}").systems["baseline"].data
    assert data.test["test"].target == ["d.de", "a.de"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("trainng: {epochs: 2}", "line 6: trainng: unknown setting. Did you mean `training`?"),
        ("training: {steps:150}", "a space after it, as in `steps: 150`"),
        ("  test: {t: {path: d.en, source_column: 2}}", "Did you mean `columns.source`?"),
        ("model_dropout: 0.1", "Did you mean `model.dropout`?"),
        ("seed: 3", "Did you mean `seeds`?"),
        ("training: {epoch: 2}", "training.epoch: unknown setting. Did you mean `epochs`?"),
        ("training: {dropout: 0.1}", "Did you mean `model.dropout`?"),
        ("  test: {t: {source: d.en, taget: d.de}}", "data.test.t.taget: unknown setting. Did"),
        ("systems:\n  a:\n    model: {widht: 8}", "line 8: systems.a.model.widht: unknown"),
        ("systems: {a: {seeds: [2]}}", "belongs at the top of the file"),
        ("training: {epochs: many}", "training.epochs: should be a valid number, not 'many'"),
        ("training: {steps: true}", "training.steps: should be a valid integer"),
        ("training: {steps: 1.5}", "training.steps: should be a valid integer"),
        ("training: {learning_rate: nan}", "should be a finite number"),
        ("model: {dropout: 1}", "model.dropout: should be less than 1"),
        ("model: tiny", "model: should hold `key: value` settings, not 'tiny'"),
        ("model: {preset: huge}", "'tiny', 'small', 'base', 'big' or"),
        ("model: {preset: compact, width: 12}", "rotary positions need heads of an even size"),
        ("model: {preset: compact, architecture: recurrent}", "has no preset `compact`"),
        ("training: {optimizer: adam, embedding_rate: 2}", "`embedding_rate` has no effect"),
        ("model: {preset: tiny, heads: 3}", "the width (128) must be even and a multiple"),
        ("training: {patience: 3, schedule: linear}", "needs the length of the training"),
        ("averaging: {last: 9}", "more than `checkpoints.keep_last`"),
        ("decoding: {top_k: 3}", "`top_k` has no effect with `method: beam`"),
        (
            "training: {epochs: 1}\ntraining: {epochs: 2}",
            "line 7: not valid YAML: `training` is set",
        ),
        ("model:\n\tpreset: tiny", "line 7: not valid YAML"),
        ("  test: {t: {source: gone.en}}", "data.test.t.source: there is no file"),
        (
            "systems: {a: {data: {train: {w: {source: d.en, target: d.de, weights: gone}}}}}",
            "weights: there is no file",
        ),
        ("  test: {t: {source: .}}", "is a folder. Give a file"),
        ("  test: {t: {source: 'https://example.org/t.en'}}", "needs its SHA-256"),
        ("  test: {dev: {source: d.en}}", "cannot be called `dev`"),
        ("  exclude: [tset]", "`exclude` names 'tset', but the sets are: dev"),
        ("systems: {../up: {}}", "'../up' is not safe as a name"),
        ("systems: {'a b; c': {}}", "is not safe as a name"),
        ("systems: {logs: {}}", "Rename the system"),
        ("systems: {a: {}, A: {}}", "has the same entry twice"),
        (f"  checksums: {{a.ne: '{'0' * 64}'}}", "no corpus has the file 'a.ne'"),
        ("systems: {a: {data: {train: {source: d.en, target: d.de}}}}", "this one needs a name"),
        (
            MONO + "backtranslation: {upsample: 2}\nsystems:\n  plain:\n"
            "  a: {backtranslation: {monolingual: m}}\n  b: {backtranslation: {tag: false}}",
            "systems.b.backtranslation: has no effect",
        ),
        ("  test: {t: {path: d.en, source: d.en}}", "takes no `source` or `target`"),
        ("  test: {t: {path: d.en, encoding: klingon}}", "'klingon' is not a known encoding"),
        ("  test: {t: {path: d.en, columns: {sorce: a}}}", "Did you mean `source`?"),
        ("  test: {t: 'none/*.tmx'}", "there is no file"),
        ("  split: {dev: 5}", "`split` has no effect when `dev` is given"),
        ("cleaning: {skip: ratio, max_ratio: 3}", "no effect while `ratio` is skipped"),
        (
            "augmentation: {placeholders: 0.1}\ntokenization: {placeholders: false}",
            "needs `tokenization: {placeholders: true}`",
        ),
        (
            "model: {architecture: recurrent, heads: 2}",
            "`heads` has no effect in a recurrent model",
        ),
        ("model: {cell: gru}", "`cell` has no effect in a transformer model"),
        ("decoding: {replace_unknown: true}", "needs `subwords: {method: word}`"),
        ("start: {frozen: encoder}", "`frozen` has no effect without `model`"),
        ("systems: {a: {}, b: {start: A}}", "'A' is neither a system nor a model folder"),
        (
            "systems: {a: {model: {width: 64}}, b: {start: a, model: {width: 32}}}",
            "`width` is 32 here, but 64 in 'a'",
        ),
        ("systems: {a: {}, b: {ensemble: [a, a], training: {steps: 5}}}", "trains nothing"),
        (
            "systems: {a: {model: {architecture: recurrent}}, b: {start: a}, "
            "c: {start: b, model: {architecture: transformer}}}",
            "`architecture` is transformer here, but recurrent in 'b'",
        ),
        ("systems: {a: {}, b: {combination: [a, a], subwords: {size: 99}}}", "`size` is 99 here"),
        ("systems: {a: {}, b: {ensemble: a, decoding: {replace_unknown: true}}}", "method: word"),
        (
            "systems: {a: {subwords: {method: word}}, "
            "b: {start: a, augmentation: {subword_dropout: 0.1}}}",
            "need subwords",
        ),
        ("systems: {a: {}, b: {start: {model: a, checkpoint: moving_average}}}", "It has: last"),
        ("systems: {a: {}, b: {ensemble: [a, a]}, c: {start: b}}", "'b' is an ensemble"),
        (f"systems: {{a: {{{REVERSE}}}, b: {{ensemble: a}}}}", "'a' translates from de to en, and"),
        ("ensemble: {members: [a, b], weights: 1}", "has 2 members and 1 weights"),
        ("methods: {rdrop: true}\nmodel: {dropout: 0}", "has no effect without dropout"),
        ("methods: {rdrop: {alpa: 2}}", "Did you mean `alpha`?"),
        ("methods: {distillation: ./m, sampled_softmax: true}", "over the whole vocabulary"),
        ("methods: {distillation: {teachers: ./m, monolingual: m}}", "needs `level: sequence`"),
        ("methods: {rdrop: true, reinforce: true}", "Set `reinforce.cross_entropy`"),
        ("methods: {denoising: true}\nsubwords: {joint: false}", "needs one vocabulary"),
        ("methods: {denoising: news}", "names 'news', but the monolingual corpora are: nothing"),
        ("methods: {bidirectional: true}\ntraining: {patience: 3}", "fraction of the training"),
        ("methods: {phases: [{steps: 5, weights: {swaped: 1}}, {}]}", "for 'swaped'"),
        ("methods: {phases: [{share: 0.5}, {share: 0.5}, {}]}", "leave none for the last"),
        ("methods: {phases: [{weights: {parallel: 0}}]}", "no stream has a weight in phase 1"),
        (
            "methods: {denoising: true, phases: [{weights: {denoising.monolingual: 2}}]}",
            "the streams are: parallel, denoising.parallel.source",
        ),
        ("methods: {phases: [{}, {}]}", "each phase but the last needs one of"),
        ("methods: {phases: [{step: 5}, {}]}", "Did you mean `steps`?"),
        (
            MONO + "systems: {a: {}, b: {methods: {distillation: "
            "{teachers: a, level: sequence, monolingual: news}}}}",
            "names 'news', but the monolingual corpora are: m",
        ),
        (
            MONO + "systems: {a: {}, b: {methods: {distillation: "
            "{teachers: a, level: sequence, monolingual: m}}}}",
            "'m' has no `source` files",
        ),
        ("methods: {distillation: nobody}", "'nobody' is neither a system nor"),
        ("methods: {curriculum: length}\ntraining: {shuffle: false}", "sets the order"),
        ("training: {momentum: 0.5}", "no effect with `optimizer: muon`"),
        ("validation: {every: often}", "a number of steps, a number of epochs"),
        ("validation: {every: off}\ntraining: {plateau: true}", "needs the dev loss"),
        ("validation: {monitor: t}", "not a test set with references"),
        ("grid: {model.dropout: 0.1}", "needs a list of values"),
        ("grid: {model.dropuot: [0.1]}", "Did you mean `dropout`?"),
        ("baseline: best", "is not the name of a system"),
        (
            "export: {ctranslate2: int8}\nmodel: {architecture: recurrent}",
            "single Transformers only",
        ),
        ("export: {shortlist: true}", "`shortlist` has no effect without `ctranslate2`"),
        (
            "export: {ctranslate2: int8, shortlist: true}\nsubwords: {joint: false}",
            "`shortlist` needs one vocabulary",
        ),
        ("scoring: {commands: {comet: comet-score}}", "must take the file {translation}"),
        ("seeds: []", "seeds: is empty"),
        ("tracking: localhost", "must be an MLflow tracking URI"),
        ("systems: {a: {languages: {target: fr}}}", "several target languages"),
        ("backtranslation: {tag: false}", "has no effect until `monolingual` names a corpus"),
        ("backtranslation: {monolingual: news}", "`data.monolingual` has no 'news'"),
        (MONO + "backtranslation: {monolingual: m, rounds: 2}", "needs monolingual `source` files"),
        (
            MONO + "backtranslation: {monolingual: m, system: x}",
            "'x' is neither a system nor a model folder",
        ),
        (
            MONO + "systems: {a: {}, b: {backtranslation: {monolingual: m, system: a}}}",
            "'a' must translate the other way",
        ),
        (
            MONO + "systems:\n  a: {backtranslation: {monolingual: m, system: b}}\n"
            f"  b: {{{REVERSE}, backtranslation: {{monolingual: m, system: a}}}}",
            "in a cycle: a → b → a",
        ),
    ],
)
def test_a_fault_gets_one_message_that_names_it(load, more, message):
    with pytest.raises(UserError) as error:
        load(more)
    assert message in str(error.value)
    assert "my.yaml" in str(error.value)
    assert "\n" not in str(error.value)


def test_a_systems_standalone_configuration_gives_the_same_systems(load, tmp_path):
    experiment = load(
        f"{MONO}systems:\n  other:\n  back: {{{REVERSE}, model: {{heads: 2}}}}\n"
        "  a: {backtranslation: {monolingual: m, system: back}}"
    )
    for name, needs in {"back": ["back"], "a": ["a", "back"]}.items():
        (tmp_path / "alone.yaml").write_text(yaml.safe_dump(experiment.standalone(name, 1)))
        alone = load_experiment(tmp_path / "alone.yaml")
        assert alone.languages == experiment.languages
        assert alone.systems == {needed: experiment.systems[needed] for needed in needs}


def test_a_missing_section_is_named(load):
    with pytest.raises(UserError, match=r"languages: is required"):
        load(replace=("languages:", "#"))


def test_without_dev_all_systems_hold_out_the_same_sets(load):
    more = "systems: {a: {}, b: {data: {train: {more: m.de}}}}"
    for system in load(more, replace=("  dev:", "  #")).systems.values():
        assert (system.data.excluded, system.data.split.corpora) == (["dev", "test"], ["main"])
    with pytest.raises(UserError, match="needs `dev`, since the systems share no corpus"):
        load(more.replace("{more", "{main: null, more"), replace=("  dev:", "  #"))
    with pytest.raises(UserError, match="same name, files and `align` settings"):
        load(more.replace("{more: m.de}", "{main: {align: true}}"), replace=("  dev:", "  #"))


def test_globs_pair_files_up_by_name(load, tmp_path):
    def parts(files):
        data = load(replace=("source: a.en, target: a.de", files)).systems["baseline"].data
        return [[str(file) for file in part] for part in data.parts(data.train["main"])]

    assert parts("source: '*.en', target: '[ad].de'") == [["a.en", "a.de"], ["d.en", "d.de"]]
    with pytest.raises(UserError, match="has 2 source and 3 target files"):
        parts("source: '*.en', target: '*.de'")
    (tmp_path / "z.en").touch()
    with pytest.raises(UserError, match=r"m\.de has no counterpart"):
        parts("source: '*.en', target: '*.de'")
    for name in ("x[1].tmx", "x1.tmx", "x.zip"):
        (tmp_path / name).touch()
    assert parts("path: ['x[1].tmx', '*.zip/in/y.po']") == [["x[1].tmx"], ["x.zip/in/y.po"]]


def test_the_reference_in_the_docs_is_current():
    page = Path(__file__).parents[2] / "docs" / "configuration.md"
    assert page.read_text("utf-8") == reference(), "run `make docs`"


def test_a_grid_expands_into_systems_that_keep_their_names(load):
    grid = "grid: {model.dropout: [0.1, 0.3], training: {steps: [5]}}\n"
    own = "systems: {a: {}, deep: {model: {heads: 2}, grid: {model.encoder_layers: [6, 8]}}}"
    systems = load(grid + own).systems
    assert list(systems) == [
        "a",
        "deep.encoder_layers-6",
        "deep.encoder_layers-8",
        "dropout-0.1.steps-5",
        "dropout-0.3.steps-5",
    ]
    assert (
        systems["deep.encoder_layers-8"].model.heads,
        systems["dropout-0.3.steps-5"].model.dropout,
    ) == (2, 0.3)
    assert systems.keys() < load(grid.replace("[0.1", "[0.2, 0.1") + own).systems.keys()
