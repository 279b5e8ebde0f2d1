import json
import shlex
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import ttest_rel

from nmt.cli.compare import compare
from nmt.errors import UserError
from nmt.report.sentences import Changes
from nmt.scoring.faults import faults_in
from nmt.scoring.scorer import Scorer
from nmt.scoring.significance import Contrast, Estimate, corrected
from nmt.settings.decoding import Scoring
from nmt.settings.grid import expand
from tests.report.samples import REFERENCES, WORSE, compared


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


def mean_of(scores):
    return Estimate.of([np.stack([scores, np.ones(len(scores))], 1)], lambda s: s[0] / s[1])


def test_one_in_twenty_pairs_of_equal_systems_is_called_different():
    systems = [mean_of(scores) for scores in np.random.default_rng(0).normal(size=(100, 30))]
    found = [Contrast.of(one, other) for one, other in combinations(systems, 2)]
    assert 0.03 < np.mean([contrast.p < 0.05 for contrast in found]) < 0.07
    assert np.mean([contrast.p_sacrebleu < 0.05 for contrast in found]) > 0.09


def test_the_p_value_of_a_mean_is_near_the_paired_t_tests():
    one, other = np.random.default_rng(1).normal(size=(2, 40))
    found = Contrast.of(mean_of(one + 0.4), mean_of(other))
    assert found.p == pytest.approx(ttest_rel(one + 0.4, other).pvalue, rel=0.25)


@pytest.mark.parametrize(
    ("sentences", "improved", "verdict"),
    [
        (1, 1, "too few sentences"),
        (9, 9, "too few sentences"),
        (10, 10, "better"),
        (200, 5, "no clear difference"),
    ],
)
def test_a_few_sentences_give_no_verdict(sentences, improved, verdict):
    found = Contrast.of(mean_of(np.arange(sentences) < improved), mean_of(np.zeros(sentences)))
    assert corrected({"a": found})["a"].verdict(False) == verdict


def test_a_large_difference_stays_clear_among_many_systems():
    found = compared(base=WORSE, good=REFERENCES).results[1].contrast
    assert corrected(dict.fromkeys(map(str, range(100)), found))["99"].verdict(False) == "better"


def test_an_export_is_tested_against_its_original_and_changes_no_other_verdict():
    plain = compared(base=WORSE, good=REFERENCES)
    both = replace(
        compared(base=WORSE, good=REFERENCES, int8=REFERENCES), originals={"int8": "good"}
    )
    assert both.results[1].contrast == plain.results[1].contrast
    assert (both.results[2].contrast.difference, Changes(both, "int8").differing) == (0, 0)


def test_holms_correction_worked_out_on_paper():
    found = corrected(
        {name: Contrast(1, 0.001, p, None) for name, p in {"a": 0.04, "b": 0.01, "c": 0.03}.items()}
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


@pytest.mark.parametrize(
    ("given", "output", "is_lost"),
    [
        ("1.5", "15", True),
        ("1.5", "1,5", False),
        ("1.5", "\u0661\u066b\u0665", False),
        ("1,000", "1 000", False),
        ("1,000.5", "1\u00a0000,5", False),
        ("1 000", "1000", False),
        ("1,000", "1 00", True),
        ("100,000", "1,00,000", False),
        ("2 of 100", "2 100", False),
        ("10:30", "10.30", False),
    ],
)
def test_a_number_may_change_its_spelling_and_not_its_value(given, output, is_lost):
    assert ("lost numbers" in faults_in(output, given, given)) == is_lost


def test_compare_overwrites_no_input_and_advises_no_option_that_it_lacks(tmp_path, caplog):
    ours, reference, source = paths = [tmp_path / name for name in ("ours", "reference", "source")]
    for path in paths:
        path.write_text("a b\n")
    (tmp_path / "link").symlink_to(ours)
    for report in (*paths, tmp_path / "link"):
        with pytest.raises(UserError, match="would overwrite"):
            compare([ours], [reference], "de", source, report=report)
    compare([ours, reference], [reference], "de")
    assert "scored against itself" in caplog.text and "--output-column" not in caplog.text


def test_a_grid_tells_signs_apart():
    assert list(expand({"a": [-1, 1, 1e-05]}, "")) == ["a-minus1", "a-1", "a-1e-05"]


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
