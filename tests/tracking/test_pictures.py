import re
from xml.etree import ElementTree

import pytest

from nmt.tracking.journal import Journal
from nmt.tracking.pictures import attention_picture
from nmt.training.monitoring import samples
from tests.training.runs import run


def test_a_picture_has_a_cell_for_each_weight_and_keeps_text_as_text(prepared, tmp_path):
    spec = prepared.spec(tmp_path, validation={"samples": 2})
    run(spec)
    shown = [record for record in Journal(spec.journal).read() if record["kind"] == "sample"]
    assert [(s["step"], s["number"]) for s in shown] == [
        (t, n) for t in (5, 10, 12) for n in (1, 2)
    ]
    sample = shown[0] | {"reference_text": "<script>犬\0</script>"}
    assert [sum(row) for row in sample["attention"]] == pytest.approx(
        [1] * len(sample["output"]), abs=0.1
    )
    picture = ElementTree.fromstring(attention_picture(sample))
    drawn = {
        (int(row), int(column)): float(path.get("opacity"))
        for path in picture.findall("{*}g/{*}path")
        for column, row in re.findall(r"M(\d+) (\d+)", path.get("d"))
    }
    assert len(drawn) == len(sample["source"]) * len(sample["output"])
    for (row, column), opacity in drawn.items():
        assert opacity == pytest.approx(sample["attention"][row][column], abs=0.05)
    assert "reference: <script>犬�</script>" in picture.itertext()


def test_samples_change_nothing_even_if_they_fail(prepared, tmp_path, monkeypatch):
    plain = run(prepared.spec(tmp_path / "without", validation={"samples": 0}))
    assert run(prepared.spec(tmp_path / "with")) == plain
    monkeypatch.setattr(samples, "attention_of", None)
    assert run(prepared.spec(tmp_path / "failing")) == plain
