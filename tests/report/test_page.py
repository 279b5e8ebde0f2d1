"""The page's parts, on made-up comparisons."""

from dataclasses import replace

import pytest

from nmt.corpus.cleaning import Cleaned
from nmt.corpus.stored import StoredCorpus
from nmt.direction import Direction
from nmt.report import page as module
from nmt.report.charts import Chart
from nmt.report.cleaning import Example, parse_examples
from nmt.report.differences import Cell, differing
from nmt.report.page import Page
from nmt.report.sentences import Changes, marked
from nmt.settings.cleaning import Cleaning
from tests.browser import browsing
from tests.report.samples import REFERENCES, WORSE, compared


def saved(page, folder):
    (folder / "page.html").write_text(page.html(), "utf-8")
    return folder / "page.html"


def test_differences_are_marked_by_word_unless_the_script_has_no_spaces():
    assert marked("Hunde", "Hund") == [("Hunde", True)]
    assert marked("a b c", "a c b")[0] == ("a ", False)
    assert marked("我有 2 只狗", "我有 2 只猫") == [("我有 2 只", False), ("狗", True)]


@pytest.mark.parametrize("metric", ["chrf", "ter"])
def test_sentences_are_ranked_in_the_metrics_direction(metric):
    ours = ["", "", *REFERENCES[2:6], *WORSE[6:]]
    changes = Changes(compared(metrics=[metric], base=WORSE, ours=ours), "ours")
    assert changes.differing == 5
    assert (changes.ranked(True)[0], sorted(changes.ranked(True))) == (5, [2, 3, 4, 5])
    assert changes.ranked(False) == [1]


def test_sentence_lists_share_a_budget_and_say_how_many_they_leave_out(monkeypatch):
    monkeypatch.setattr(module, "_SENTENCE_BYTES", 10_000)
    for systems in (2, 4):
        comparison = compared(base=WORSE, **{f"s{n}": REFERENCES for n in range(systems)})
        html = Page("t", [comparison]).html()
        shown = html.count('<tr class="sentence">') // systems
        assert 25 < shown * systems < 40  # a row has about 300 bytes
        assert html.count(f"the {shown} largest of 30") == systems


def rows_that_differ(**systems):
    cells = {name: {"training.optimizer": Cell("adam")} | own for name, own in systems.items()}
    return {name: [cell.differs for cell in row] for name, row in differing(cells).iterrows()}


def test_settings_that_an_architecture_lacks_are_no_difference():
    one = {"model.architecture": Cell("transformer"), "model.heads": Cell("4")}
    other = {"model.architecture": Cell("recurrent"), "model.cell": Cell("gru")}
    assert rows_that_differ(a=one, b=other) == {"model.architecture": [False, True]}
    assert "model.heads" in rows_that_differ(a=one, b=other, c=one | {"model.heads": Cell("8")})


def test_an_unknown_value_is_never_marked_as_different():
    lost, chosen, given = (
        {"x": cell} for cell in (Cell("unknown", True), Cell("0.1", True), Cell("0.1"))
    )
    assert rows_that_differ(a=lost, b=chosen) == rows_that_differ(a=chosen, b=given) == {}
    assert rows_that_differ(a=lost, b=given) == {"x": [False, False]}


def test_examples_are_the_rows_that_cleaning_dropped(tmp_path):
    rows = [('it\'s "a" → b', "می\u200cروم")] * 2 + [("", "x\\y"), ("long " * 500, "kurz")]
    corpus = StoredCorpus.write(tmp_path, ["source", "target"], rows)
    languages, settings = Direction(source="en", target="fa"), Cleaning(skip=["language", "ratio"])
    assert parse_examples(Cleaned(corpus, languages, settings).sample_text(), "") == {
        "duplicates": [Example(2, [*rows[1]])],
        "empty": [Example(3, [*rows[2]])],
        "length": [Example(4, [f"{rows[3][0][:199]}…", "kurz"])],
    }
    assert parse_examples("'a' → 'b'", "rescored") == {"rescored": [Example(None, ["a", "b"])]}


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([45, 100.00000000000004], [40, 60, 80, 100]),
        ([100.00000000000004, 100], [90, 100]),
        ([0, 0], [0, 1]),
        ([0.1, 0.3], [0.1, 0.15, 0.2, 0.25, 0.3]),
    ],
)
def test_the_bleu_axis_stays_between_0_and_100(values, ticks):
    assert Chart("x", "y", [("a", [*enumerate(values)])], ceiling=100).y_ticks == ticks


def test_a_long_curve_is_thinned_but_keeps_its_ends_and_its_peak():
    chart = Chart("x", "y", [("a", [(x, 50 if x == 4321 else x / 1000) for x in range(10_001)])])
    (line,) = chart.lines()
    assert len(line.points) <= 102
    wanted = [(0, 0), (4321, 50), (10_000, 10)]
    assert {(chart.x(x), chart.y(y)) for x, y in wanted} <= set(line.points)


def test_equal_single_points_are_drawn_inside_one_another():
    chart = Chart("x", "y", [("a", [(4, 1)]), ("b", [(4, 1)]), ("c", [(4, 2)])])
    assert [line.marker_size for line in chart.lines()] == [2, 1, 1]


def test_ten_systems_with_equal_curves_can_be_told_apart(tmp_path):
    names = [f"s{n}" for n in range(10)]
    curves = [(name, [(1, 2), (5, 9 + n // 2)]) for n, name in enumerate(names)]  # equal in pairs
    report = Page("t", [compared(metrics=["ter"], **dict.fromkeys(names, WORSE))])
    with browsing(saved(replace(report, charts=[Chart("x", "y", curves)]), tmp_path)) as page:
        lines, markers = page.locator("#curves polyline"), page.locator(".chart use")
        looks = lines.evaluate_all(
            "all => all.map(line => getComputedStyle(line))"
            ".map(style => [style.stroke + style.strokeDasharray, style.strokeWidth])"
        )
        assert len({look for look, _ in looks}) == 10
        assert [width for _, width in looks] == ["5px", "2px"] * 5  # the lower one shows around
        assert len({round(marker.bounding_box()["x"]) for marker in markers.all()}) == 10
        page.click(".legend button >> text=s8")
        assert page.locator("polyline:not(.faded)").all_text_contents() == ["s8"]


def test_text_stays_text_in_the_page_the_search_and_a_spreadsheet(tmp_path):
    markup = "<img src=x onerror=alert(1)></script>"
    formulas = ["=1+1", "+1", "-x", "@SUM(A1)", '"=1"', "1e3", "1/2", " =1\t=2"]
    sources = ["COVID-19 مرحبا بالعالم", markup, *formulas, *["هو مرض معد"] * 20]
    comparison = compared(sources, **{"base": WORSE, "=A1": REFERENCES, "007": WORSE})
    with browsing(saved(Page(markup, [comparison]), tmp_path)) as page:

        def copied(section):
            page.click(f"{section} .copy")
            page.wait_for_selector(f"{section} .copy >> text=Copied")
            text = page.evaluate("navigator.clipboard.readText()")
            return [line.split("\t") for line in text.splitlines()]

        assert (page.inner_text("h1"), page.locator("img").count()) == (markup, 0)
        header, _, good, twin = copied("#scores")
        assert len(header) == len(good) and twin[0] == "'007"
        assert good[:3] == ["'=A1", "100.00", "0.00"] and good[4] == "better"
        assert float(good[3]) > 0 > float(good[8]) and good[3][0].isdigit()
        pasted = {row[2] for row in copied("#sentences")}
        assert {"'" + " ".join(formula.split()) for formula in formulas} <= pasted

        page.fill("input", "ONERROR")
        assert page.locator(".sentence:visible").count() == 1
        page.fill("input", "مرحبا")
        cell = page.locator(".sentence:visible td").nth(2)
        assert cell.evaluate("cell => getComputedStyle(cell).direction") == "rtl"


def test_the_page_shows_only_what_there_is():
    html = Page("t", [compared([""] * 30, base=WORSE, good=REFERENCES)]).html()
    assert not any(word in html for word in ("Source", "copied<", "What differs", 'id="time"'))
