"""The user's own rules, in real Snakemake."""

import subprocess

import pytest

from nmt.errors import UserError
from nmt.settings.loading import load_global_settings
from tests.in_process import run_in_process
from tests.own_rules import assert_example_is_made, write_example
from tests.project import BASELINE, Project

pytestmark = pytest.mark.workflow
slow = pytest.mark.slow


@pytest.fixture
def project(tmp_path):
    return write_example(Project.create(tmp_path, BASELINE))


def edit(project, old, new):
    rules = project.folder / "my.smk"
    assert old in rules.read_text()
    rules.write_text(rules.read_text().replace(old, new))


def test_the_example_of_the_manual(project):
    """To save time, nmt's own jobs run in this process. The slow tests use one command."""
    project.run("short_pairs")
    assert not project.attempts("read")
    run_in_process(project.config)
    project.run()
    assert_example_is_made(project)


def test_custom_settings_need_rules(project):
    project.change(rules=None)
    with pytest.raises(UserError, match="`custom` has no effect without `rules`"):
        load_global_settings(project.config)


@slow
def test_only_a_changed_corpus_retrains(project):
    corpus, words = project.folder / "made/short.tsv", project.folder / "made/words.txt"

    def remade(*arguments):
        before = corpus.stat().st_mtime_ns, words.stat().st_mtime_ns
        project.run(*arguments)
        return corpus.stat().st_mtime_ns != before[0], words.stat().st_mtime_ns != before[1]

    project.run("count_words", "--cores=1")  # which needs the whole experiment
    assert_example_is_made(project)
    assert remade() == (False, False)
    edit(project, "paste ", "paste -- ")
    edit(project, "wc -w", "wc --words")
    assert "your rule short_pairs: Code has changed" in project.nmt("status")
    assert remade() == (True, True)
    assert remade("--forcerun", "count_words") == (False, True)
    assert project.attempts("train").total() == 1

    project.change(custom={"max_words": 15})
    project.run()
    assert project.attempts("train").total() == 2
    assert_example_is_made(project, max_words=15)


@slow
def test_looking_before_the_corpus_exists(project):
    assert "rule short_pairs" in project.run("--dry-run")
    assert "not known until your rules have made made/short.tsv" in project.terminal
    assert project.run("--dag").count("digraph") == 1
    assert "to run   your rule short_pairs" in project.nmt("status")
    for command in (["check"], ["clean", "--delete"], ["redo", "train", "--delete"]):
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            project.nmt(*command)
        assert "--until read" in refusal.value.stderr
    assert not (project.folder / "made").exists() and not project.output.exists()

    project.run("made/short.tsv")
    assert not project.attempts("read")
    assert "train" in project.would_run()
    assert "made if outdated: count_words" in project.terminal
    picture = project.run("--rulegraph")
    assert picture.count("digraph") == 1 and '"train"' in picture


@slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rule short_pairs", "rule clean", "Rename yours, for example to `my_clean`"),
        ("params:", "parameters:", 'my.smk", line'),
        ("paste", "false", "Error in rule short_pairs"),
        ("example/train.de", "example/lost.de", "example/lost.de"),
        ("results/baseline/translations/test.txt", "lost.txt", "lost.txt"),
        ("example/train.de", "results/scores.tsv", "Use two experiments"),
        ("made/short.tsv", "made/other.tsv", "check that the rule's `output`"),
    ],
)
def test_a_fault_stops_the_run_before_training(project, old, new, message):
    edit(project, old, new)
    assert message in project.run(status=1)
    assert "Traceback" not in project.terminal and not project.attempts("read")


@slow
def test_a_rule_with_wildcards_as_a_target(project):
    edit(project, "made/short.tsv", "made/{name}.tsv")
    edit(project, "made/words.txt", "made/{name}.txt")
    assert "Name one of its files" in project.run("count_words", status=1)
    project.run("short_pairs")
    assert (project.folder / "made/short.tsv").exists() and not project.attempts("read")


@slow
def test_files_for_several_directions_from_another_folder(project):
    (project.folder / "conf").mkdir()
    (project.folder / "conf/duplicate.py").write_text(
        "import shutil\nshutil.copyfile(snakemake.input[0], snakemake.output[0])\n"
    )
    (project.folder / "conf/my.smk").write_text(
        "rule duplicate:\n"
        "    input: 'example/{part}.{language}'\n"
        "    output: 'made/{part}.{language}'\n"
        "    script: 'duplicate.py'\n"
        "rule crawl:\n"
        "    output: directory('crawl')\n"
        "    shell: 'mkdir {output}; cp example/mono.de {output}/1.de'\n"
    )
    for part in ("train", "dev"):
        (project.folder / f"example/{part}.nl").write_text(
            (project.folder / f"example/{part}.de").read_text()
        )
    project.config = project.config.rename(project.folder / "conf/my.yaml")
    sets = {
        part: {side: f"../made/{part}.{{{side}}}" for side in ("source", "target")}
        for part in ("train", "dev", "test")
    }
    sets["train"] = {"short": None, "all": sets["train"]}
    crawl = {"target": "../crawl/*.de", "languages": {"source": "en", "target": "de"}}
    project.change(
        languages={"target": ["de", "nl"]}, data=sets | {"monolingual": {"crawl": crawl}}
    )
    project.run("--cores=1", "--until", "read")
    made = {path.name for path in (project.folder / "made").iterdir()}
    expected = {f"{part}.{code}" for part in sets for code in ("en", "de", "nl")}
    assert made == expected - {"test.nl"}  # the rule has no input for that one
    assert (project.folder / "crawl/1.de").exists()
    assert project.attempts("read").total() == 5
