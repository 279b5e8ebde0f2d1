import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

from nmt.errors import UserError
from nmt.report import tables
from nmt.report.comparison import Comparison, Output
from nmt.report.page import Page
from nmt.scoring.faults import faults_in
from nmt.scoring.metrics import Scorer
from nmt.scoring.significance import Contrast, Estimate, corrected
from nmt.settings.decoding import Scoring
from tests.browser import browsing

REFERENCES = [f"the sentence {i} has some words" for i in range(30)]
WORSE = [line.replace("some", "few") if i % 5 else "" for i, line in enumerate(REFERENCES)]


def compared(sources=REFERENCES, metrics=("bleu", "ter"), **systems):
    scorer = Scorer([REFERENCES], "en", Scoring(metrics=list(metrics)))
    outputs = {
        name: [Output(lines, scorer.statistics(lines), scorer.signatures)]
        for name, lines in systems.items()
    }
    return Comparison("news", sources, REFERENCES, outputs)


def test_p_values_and_intervals_are_those_of_sacrebleus_command(public_data):
    stem = public_data / "wmt22/generaltest2022.en-de"
    reference, *systems = (
        f"{stem}.{n}.de" for n in ("ref.A", "hyp.Online-W", "hyp.OpenNMT", "hyp.Online-B")
    )

    def printed(*command):
        return json.loads(
            subprocess.run([sys.executable, "-m", *command], capture_output=True, check=True).stdout
        )

    theirs = printed(
        "sacrebleu", reference, "-i", *systems, "-m", "bleu", "--paired-bs", "-f", "json"
    )
    ours = printed(
        "nmt",
        "compare",
        *systems,
        f"--reference={reference}",
        "--language=de",
        "--metric=bleu",
        "--json",
    )
    for our, their in zip(ours, (entry["BLEU"] for entry in theirs), strict=True):
        assert our["p_value"] == their["p_value"]
        assert (our["score"], our["ci"]) == pytest.approx((their["score"], their["ci"]), abs=1e-3)


def test_verdicts_follow_the_metrics_direction_and_never_favour_a_twin():
    results = compared(base=WORSE, twin=WORSE, good=REFERENCES).results
    assert [r.verdict for r in results] == ["baseline", "no clear difference", "better"] * 2
    assert results[1].contrast.p == 1


def test_holms_correction_worked_out_on_paper():
    found = corrected(
        {name: Contrast(1, p, None) for name, p in {"a": 0.04, "b": 0.01, "c": 0.03}.items()}
    )
    assert {name: c.p_corrected for name, c in found.items()} == pytest.approx(
        {"b": 0.03, "c": 0.06, "a": 0.06}
    )


def test_a_difference_within_the_spread_of_seeds_is_not_clear():
    def system(*scores):
        return Estimate.of(
            [np.array([[score, 1.0]] * 20) for score in scores], lambda s: s[0] / s[1]
        )

    scattered, steady = (
        Contrast.of(system(*scores), system(29, 30, 31)) for scores in ((30, 31, 32), (39, 40, 41))
    )
    assert scattered.p_sentences < 0.01 and steady.p < 0.01
    assert scattered.p == pytest.approx(0.2879, abs=1e-4)  # t = 1.2247, with 4 degrees of freedom
    assert (system(29, 30, 31).mean, system(29, 30, 31).spread) == (30, 1)


@pytest.mark.parametrize(
    ("output", "reference", "faults"),
    [
        ("Siehe www.a.org für 1.000 und zwei.", "Siehe www.a.org für 1.000 und zwei.", []),
        (
            "Siehe www.b.org für 100 und zwei.",
            "Siehe www.a.org für 1.000 und zwei.",
            ["lost numbers", "lost URLs"],
        ),
        ("See www.a.org for 1,000 and 2!", "Siehe", ["copied"]),
        ("Siehe das und das und das und", "Siehe", ["repeats"]),
        ("", "Siehe", ["empty"]),
    ],
)
def test_faults(output, reference, faults):
    assert faults_in(output, "See www.a.org for 1,000 and 2.", reference) == faults


def test_a_command_is_a_metric(tmp_path):
    (tmp_path / "my metric.py").write_text(
        "import sys\nfor a, b in zip(*map(open, sys.argv[1:])): print('score:', len(a) / len(b))"
    )

    def scores(arguments):
        settings = Scoring(
            commands={"mine": f"{shlex.quote(sys.executable)} 'my metric.py' {arguments}"}
        )
        return Scorer([["x", "y"]], "en", settings, ["abc", "a"], tmp_path)(["a", "$(a);"])

    assert scores("{translation} {source}")[-1].score == (2 / 4 + 6 / 2) / 2
    with pytest.raises(UserError, match="printed 0 scores for 2 sentences"):
        scores("{translation} /dev/null")


def test_names_stay_text_in_tables():
    comparison = compared(**{"a_b|c": WORSE, "100% <b>": REFERENCES})
    assert r"| a_b\|c |" in tables.markdown(
        [comparison]
    ) and r"100% \<b\> | 100.00" in tables.markdown([comparison])
    assert r"100\% \textless{}b\textgreater{} & 100.00 $\pm$ 0.00 $\uparrow$" in tables.latex(
        [comparison]
    )


def test_the_page_searches_keeps_text_as_text_and_turns_for_arabic(tmp_path):
    attack = "<img src=x onerror=alert(1)></script>"
    sources = ["مرحبا بالعالم", attack, *REFERENCES[2:]]
    (tmp_path / "page.html").write_text(
        Page(attack, [compared(sources, base=WORSE, good=REFERENCES)]).html(), "utf-8"
    )
    with browsing(tmp_path / "page.html") as page:
        assert (page.inner_text("h1"), page.locator("img").count()) == (attack, 0)
        page.fill("input", "ONERROR")
        assert page.locator(".sentence:visible").count() == 1
        page.fill("input", "مرحبا")
        cell = page.locator(".sentence:visible td").nth(2)
        assert cell.evaluate("cell => getComputedStyle(cell).direction") == "rtl"
