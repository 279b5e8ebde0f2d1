"""The tables as TSV, plain text, Markdown and LaTeX."""

import csv
import io
import json
import math
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.cli.compare import compare
from nmt.errors import UserError
from nmt.metrics import HEADINGS
from nmt.report import tsv
from nmt.report.figures import duration_text
from nmt.report.latex import latex
from nmt.report.markdown import markdown
from nmt.report.page import Page
from nmt.report.summary import summary, verdict_lines
from tests.report.samples import REFERENCES, WORSE, compared

AWKWARD = ["NA", "null", "None", "nan", "1", "007", "1e3", "True", 'command:x "a b"', '"', "犬", ""]
VALUES = {
    str: st.sampled_from(AWKWARD) | st.text('a"\t\n\\ ,#'),
    int: st.integers(0, 2**63 - 1),
    float: st.none() | st.floats(allow_subnormal=False),  # training turns those off in a process
}


def plain_tsv(columns, rows):
    """The writer of the first release."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: f"{v:.4f}" if isinstance(v, float) else v for k, v in row.items()})
    return text.getvalue()


@pytest.mark.parametrize("columns", [tsv.SCORES, tsv.COMPARISON], ids=["scores", "comparison"])
@settings(max_examples=40)
@given(data=st.data())
def test_a_table_has_the_bytes_that_csv_writes_and_reads_back(columns, tmp_path_factory, data):
    row = st.fixed_dictionaries({name: VALUES[kind] for name, kind in columns.items()})
    rows = data.draw(st.lists(row, min_size=1, max_size=3))
    table = pd.concat([tsv.table_of([row], columns) for row in rows], ignore_index=True)
    text = tsv.as_tsv(table)
    assert text == plain_tsv(list(columns), rows)
    assert json.dumps(table.to_dict("records"), sort_keys=True) == json.dumps(rows, sort_keys=True)

    (path := tmp_path_factory.getbasetemp() / "table.tsv").write_text(text, "utf-8")
    for name, found in tsv.read_tsv(path, columns).items():
        wanted = [row[name] for row in rows]
        if columns[name] is float:
            wanted = [math.nan if value is None else value for value in wanted]
            wanted = pytest.approx(wanted, abs=1e-4, rel=1e-12, nan_ok=True)
        assert found.tolist() == wanted


def scores_of(*rows):
    return tsv.table_of((dict(zip(tsv.SCORES, row, strict=True)) for row in rows), tsv.SCORES)


def test_awkward_names_and_nan_are_written_as_they_are(tmp_path):
    table = scores_of(*((n, 1, "selected", n, "bleu", math.nan, 'a "b"') for n in AWKWARD[:8]))
    (tmp_path / "scores.tsv").write_text(text := tsv.as_tsv(table))
    assert text.splitlines()[1] == 'NA\t1\tselected\tNA\tbleu\tnan\t"a ""b"""'
    assert tsv.read_tsv(tmp_path / "scores.tsv", tsv.SCORES).system.tolist() == AWKWARD[:8]


@pytest.mark.parametrize("kept", [0, 20, 57, 70, -5])
def test_a_table_that_is_cut_short_is_refused(tmp_path, kept):
    text = tsv.as_tsv(scores_of(("a", 1, "selected", "dev", "bleu", 1.0, "signature")))
    (tmp_path / "scores.tsv").write_text(text[:kept])
    with pytest.raises(UserError, match=r"scores\.tsv is damaged"):
        tsv.read_tsv(tmp_path / "scores.tsv", tsv.SCORES)


def test_the_summary_is_a_tidy_table_in_the_experiments_order(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    scores = scores_of(
        ("犬犬", 2, "selected", "test", "ter", 5.0, ""),
        ("犬犬", 2, "selected", "test", "bleu", 100.0, ""),
        ("犬犬", 2, "selected", "test", "overlap", 10.0, "3 lines are known."),
        ("犬犬", 2, "last", "dev", "bleu", 1.0, ""),
        ("NA", 1, "selected", "1e3", "ter", 12.345, ""),
        ("NA", 1, "ctranslate2", "1e3", "[b]", 0.81234, ""),
    )
    assert summary(scores, compared(base=WORSE).table).split("\n") == [
        "system            seed  test set    TER    BLEU     [b]",
        "犬犬              2     test       5.00  100.00",
        "NA                1     1e3       12.35",
        "NA (ctranslate2)  1     1e3                      0.8123",
        "",
        "Warning: 犬犬 on test: 3 lines are known.",
        "",
    ]


def test_systems_that_all_have_hardly_any_bleu_get_a_caution():
    scores = scores_of(("a", 1, "selected", "news", "bleu", 0.0, ""))
    lost, little = ["x y z w v u"] * 30, ["x y z w v words"] * 30
    for comparison, is_cautioned in (
        (compared(base=lost, other=little), True),
        (compared(base=lost, other=WORSE), False),
        (compared(base=lost), False),
        (compared(metrics=["chrf"], base=lost, other=little), False),
    ):
        terminal = summary(scores, comparison.table, [comparison])
        scores_section = Page("t", [comparison]).html().split("As Markdown")[0]
        for text in (terminal, markdown([comparison]), scores_section):
            assert ("under 2 BLEU on news" in text) == is_cautioned


# One word of each line is wrong in both, which BLEU counts alike. chrF sees how wrong it is.
NEAR, FAR = ([line.replace("some", word) for line in REFERENCES] for word in ("somme", "qzx"))


def test_a_verdict_names_every_metric_that_disagrees():
    table = compared(metrics=("bleu", "chrf", "ter"), near=NEAR, far=FAR, good=REFERENCES).table
    far, good = verdict_lines(table)
    assert re.fullmatch(
        r"far on news: \+0\.00 BLEU, no clear difference \(p = 1\.000\); "
        r"but -\d+\.\d\d chrF, worse \(p < 0\.001\)",
        far,
    )
    assert re.fullmatch(r"good on news: \+\d+\.\d\d BLEU, better \(p < 0\.001\)", good)


def test_too_few_sentences_have_no_p_value():
    table = compared(["a"], ["chrf"], ["a b"], base=["c"], good=["a b"]).table
    assert verdict_lines(table) == ["good on news: +100.00 chrF, too few sentences"]


def test_compare_ends_with_the_verdicts_whatever_a_file_is_called(tmp_path, capsys):
    files = {"near": NEAR, os.fsdecode(b"f\xe4r"): FAR, "reference": REFERENCES}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    *systems, reference = (tmp_path / name for name in files)
    compare(systems, [reference], "en", report=tmp_path / "page.html")
    last = capsys.readouterr().out.splitlines()[-1]
    assert last.startswith("- f?r on reference: +0.00 BLEU, no clear") and "chrF, worse" in last
    assert "Into English (en)" in (tmp_path / "page.html").read_text("utf-8")


def test_times_are_readable():
    assert [*map(duration_text, (0.01, 0.42, 119.7, 7500))] == [
        "< 0.1 s",
        "0.4 s",
        "2 min 00 s",
        "2 h 05 min",
    ]


def test_names_stay_text():
    comparison = compared(**{"a_b|c": WORSE, "100% <b>": REFERENCES})
    assert r"| a_b\|c |" in markdown([comparison])
    assert r"| 100% \<b\> | 100.00 ± 0.00 ▲ | 0.00 ± 0.00 ▲ |" in markdown([comparison])
    assert r"100\% \textless{}b\textgreater{} & $100.00$" in latex([comparison])


def test_a_system_that_lacks_a_metric_has_an_empty_cell():
    comparison = compared(base=WORSE)
    comparison.outputs.update(compared(metrics=["ter"], NA=REFERENCES).outputs)
    assert "| NA |  | 0.00 ± 0.00 ▲ |" in markdown([comparison])
    assert "NA & & & $0.00$ &" in latex([comparison])


def test_latex_has_labels_captions_and_a_note_about_booktabs():
    one = compared(base=WORSE)
    text = latex([replace(one, name=name) for name in ("wmt_22", "wmt.22", "犬")])
    assert text.startswith(r"% These tables need \usepackage{booktabs}")
    assert re.findall(r"\\label{(.*)}", text) == ["tab:wmt-22", "tab:wmt-22-2", "tab:scores-3"]
    assert r"\caption{Scores on wmt\_22 (30 sentences)" in text


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and poppler"
)
def test_latex_fits_a_two_column_article_with_its_numbers_aligned(tmp_path):
    systems = {"baseline": WORSE, "[a_b] 1%": [""] * 30, "backtranslated": REFERENCES}
    narrow, wide = (compared(metrics=m, **systems) for m in (["bleu", "chrf"], HEADINGS))
    seeds = {name: 2 * outputs for name, outputs in wide.outputs.items()}
    seeds["baseline"] = wide.outputs["baseline"] + wide.outputs["backtranslated"]
    tables = latex([narrow, replace(wide, name="seeds", outputs=seeds)])
    assert re.findall(r"\\begin{(table\*?)}", tables) == ["table", "table*"]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
        f"Text\n{tables}" + r"\end{document}"
    )
    for command in (["pdflatex", "-halt-on-error", "paper"], ["pdftotext", "-bbox", "paper.pdf"]):
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert "Overfull" not in (tmp_path / "paper.log").read_text()
    first_table = (tmp_path / "paper.html").read_text().partition(">Table<")[0]
    ends = re.findall(r'xMax="(\d+\.\d)\d*"[^>]*>\d+\.\d\d<', first_table)
    assert (len(ends), len(set(ends))) == (12, 4)  # three rows of four figures
