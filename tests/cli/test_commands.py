import json
import shutil
import subprocess
import sys
from importlib import metadata

import pytest
import sacrebleu

from nmt import Translator
from nmt.errors import UserError
from nmt.settings.loading import load_experiment

pytestmark = pytest.mark.lengthy

NMT = [sys.executable, "-m", "nmt"]


def nmt(*arguments, text="", encoding="utf-8"):
    command = [*NMT, *map(str, arguments)]
    return subprocess.run(command, input=text.encode(encoding), capture_output=True)


def test_translate_gives_one_line_for_each(model_folder, prepared, tmp_path):
    moved = shutil.copytree(model_folder, tmp_path / "it's größer")
    sources = (prepared.folder / "test.en").read_text().splitlines()
    odd = ["", "  \t", "a\u2028b\fc\rd", "the dog " * 40, "</s>"]
    done = nmt("translate", moved, "--max-source-length", 50, text="\r\n".join(sources + odd))
    lines = done.stdout.decode().split("\n")[:-1]
    assert [bool(line) for line in lines] == [True] * len(sources) + [
        False,
        False,
        True,
        True,
        True,
    ]
    warning, *summary = done.stderr.decode().splitlines()
    assert warning == "Warning: Line 16 was cut to 50 subwords. Split it into sentences."
    assert "Review line 16: cut source." in summary
    references = (prepared.folder / "test.de").read_text().splitlines()
    assert sacrebleu.corpus_bleu(lines[: len(sources)], [references]).score > 30


def test_translate_reads_text_as_it_was_saved(model_folder):
    lines = ["The dog sees a cat.", "A café."]
    text = "\r".join(lines)
    done = nmt("translate", model_folder, "--encoding=utf-16", text=text, encoding="utf-16")
    assert done.stdout.decode().splitlines() == Translator(model_folder).translate(lines)


def test_translate_answers_before_its_input_ends(model_folder):
    command = [*NMT, "translate", model_folder, "--method=beam", "--nbest=3"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as child:
        for number in (b"1", b"2"):
            child.stdin.write(b"The dog sees a cat.\n")
            rows = [child.stdout.readline().split(b"\t") for _ in range(3)]
            assert [row[0] for row in rows] == [number] * 3
            assert float(rows[0][1]) > float(rows[1][1]) > float(rows[2][1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": 0}, "beam: should be greater"),
        ({"method": "magic"}, "method: should be 'beam'"),
        ({"method": "beam", "top_k": 3}, "has no effect"),
        ({"bean": 3}, "Did you mean `beam`"),
    ],
)
def test_faulty_search_options(model_folder, options, message):
    with pytest.raises(UserError, match=message):
        Translator(model_folder, **options)


@pytest.mark.parametrize(
    ("system", "references", "bleu", "chrf"),
    [
        ("Online-B", "A", 38.37, 64.64),
        ("Online-B", "AB", 52.32, 69.74),
        ("Online-W", "A", 36.58, 64.13),
        ("OpenNMT", "A", 35.69, 62.13),
    ],
)
def test_score_gives_the_published_wmt22_figures(public_data, system, references, bleu, chrf):
    stem = public_data / "wmt22/generaltest2022.en-de"
    options = [f"--reference={stem}.ref.{name}.de" for name in references]
    done = nmt("score", f"{stem}.hyp.{system}.de", *options, "--language=de", "--json")
    scores = json.loads(done.stdout)
    assert (round(scores["bleu"], 2), round(scores["chrf"], 2)) == (bleu, chrf)


@pytest.mark.parametrize("command", ["score", "compare"])
def test_translations_may_be_saved_differently_from_references(tmp_path, command):
    text = "Der größere Hund läuft über die Straße.\n"
    (tmp_path / "output").write_text(text, "utf-8")
    (tmp_path / "reference").write_text(text, "cp1252")
    outputs = [tmp_path / "output"] * (1 if command == "score" else 2)
    given = [command, *outputs, f"--reference={tmp_path}/reference", "--language=de"]
    refused = nmt(*given, "--encoding=cp1252")
    assert refused.returncode == 1 and b"--output-encoding" in refused.stderr
    assert b"100.0" in nmt(*given, "--encoding=cp1252", "--output-encoding=utf-8").stdout


def test_comet_is_refused_outside_an_experiment(tmp_path):
    (file := tmp_path / "text").write_text("Ein Hund.\n")
    done = nmt("score", file, "--reference", file, "--language=de", "--metric=comet")
    assert done.returncode == 1 and b"only in an experiment" in done.stderr


def test_an_error_is_one_line(tmp_path):
    done = nmt("score", tmp_path / "gone", "--reference", tmp_path / "too", "--language=de")
    assert (done.returncode, done.stderr.decode().count("\n")) == (1, 1)
    assert b"gone: No such file" in done.stderr


def test_slips_on_the_command_line_are_named(model_folder, tmp_path):
    table = tmp_path / "a.tsv"
    table.write_text("A dog.\t一只狗。\tcredit\n", "utf-8")
    inspect = ["inspect", table, "--source=en", "--target=cn"]
    for arguments, message in [
        (["ui", tmp_path / "nope.yaml"], "There is no file or folder"),
        (["init", table], f"Cannot write to {table}: Not a directory"),
        (["run", "--cores", 2, table], "Put the configuration first"),
        (["check", table, "--config", "name=other"], "from the file alone"),
        (["translate", model_folder, table], "Give lines with `<`, or documents with --input"),
        ([*inspect, "--target-column=4"], "has no column 4. It has 3"),
        (inspect, "The language filter does not support 'cn'"),
    ]:
        done = nmt(*arguments)
        assert message in (done.stdout + done.stderr).decode()


@pytest.mark.parametrize(
    ("command", "option", "value"),
    [
        ("translate", "--length-penalty", "-1"),
        ("translate", "--length-penalty", "1000"),
        ("translate", "--temperature", "0.7"),
        ("translate", "--weight", "0"),
        ("score", "--metric", "blue"),
        ("score", "--output-encoding", "utf-9"),
        ("score", "--delimiter", "ab"),
        ("score", "--source-column", ""),
    ],
)
def test_a_bad_value_is_reported_by_its_option(model_folder, tmp_path, command, option, value):
    (file := tmp_path / "text").write_text("Ein Hund.\n")
    arguments = {"translate": [model_folder], "score": [file, "--reference", file, "--language=de"]}
    done = nmt(command, *arguments[command], f"{option}={value}")
    assert done.returncode == 1 and done.stderr.decode().startswith(f"Error: {option}: ")


def test_a_mistyped_metric_is_refused_beside_all(tmp_path):
    (file := tmp_path / "text").write_text("Ein Hund.\n")
    done = nmt("score", file, "--reference", file, "--language=de", "--metric=all", "--metric=blue")
    assert done.returncode == 1 and "or all, not 'blue'" in done.stderr.decode()


def test_version():
    assert nmt("--version").stdout.decode().strip() == metadata.version("nmt-pipeline")


def test_init_writes_a_project_and_never_overwrites_one(tmp_path):
    assert nmt("init", tmp_path / "new").returncode == 0
    assert load_experiment(tmp_path / "new/config.yaml").name == "example"
    assert (tmp_path / "new/slurm/config.yaml").exists()
    assert b"config.yaml exists" in nmt("init", tmp_path / "new").stderr


def test_inspect_prints_pairs_or_an_overview(tmp_path):
    table = tmp_path / "a.csv"
    table.write_bytes(
        "Title\nkey;a;b\n1;The green  one;Die grüne\n2;Left as it was;left as it was\n".encode(
            "cp1252"
        )
    )
    options = [
        "--source=en",
        "--target=de",
        "--encoding=cp1252",
        "--source-column=a",
        "--target-column=b",
    ]
    done = nmt("inspect", table, *options, "--pairs")
    assert [*map(json.loads, done.stdout.splitlines())] == [
        {"source": "The green one", "target": "Die grüne"},
        {"source": "Left as it was", "target": "left as it was"},
    ]
    overview = " ".join(nmt("inspect", table, *options).stdout.decode().split())
    for part in (
        "1 title rows",
        "2 pairs",
        "en words 7 3.5 3",
        "Kept 1 of 2",
        "2: 'Left as it was' → 'left as it was'",
    ):
        assert part in overview


def test_inspect_pairs_two_patterns_up_by_name(tmp_path):
    for name, text in {"1.en": "one", "2.en": "two", "1.de": "eins", "2.de": "zwei"}.items():
        (tmp_path / name).write_text(f"{text}\n")
    files = tmp_path / "*.en", tmp_path / "*.de"
    done = nmt("inspect", *files, "--source=en", "--target=de", "--pairs")
    assert [*map(json.loads, done.stdout.splitlines())] == [
        {"source": "one", "target": "eins"},
        {"source": "two", "target": "zwei"},
    ]
    (tmp_path / "2.de").rename(tmp_path / "3.de")
    done = nmt("inspect", *files, "--source=en", "--target=de", "--pairs")
    assert b"2.en has no counterpart in the other language" in done.stderr and not done.stdout


def test_rescore_keeps_each_score_beside_its_pair(model_folder, tmp_path):
    (tmp_path / "pairs.tsv").write_text("en\tde\nthe dog\tder Hund\n\nthe cat\t\na\tb\n")
    lines = nmt("rescore", model_folder, tmp_path / "pairs.tsv").stdout.decode().splitlines()
    pairs = [("the dog", "der Hund"), ("a", "b")]
    scores = Translator(model_folder).score(pairs)
    assert [tuple(line.split("\t")[1:]) for line in lines] == pairs
    assert [float(line.split()[0]) for line in lines] == pytest.approx(scores, abs=1e-3)
