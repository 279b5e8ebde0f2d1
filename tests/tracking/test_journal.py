import json
from dataclasses import replace

import pytest

from nmt.errors import UserError
from nmt.tracking.history import History
from nmt.tracking.journal import Journal


def test_a_line_cut_off_by_a_crash_costs_only_itself(tmp_path):
    journal = Journal(tmp_path / "journal")
    journal.metrics({"loss": 1.0}, 1)
    journal.metrics({"loss": 2.0}, 2)
    journal.path.write_bytes(journal.path.read_bytes()[:-9])
    journal.metrics({"loss": 3.0}, 3)
    assert [record["step"] for record in journal.read()] == [1, 3]


def test_a_follower_sees_each_record_once_however_the_bytes_arrive(tmp_path):
    written, followed = Journal(tmp_path / "written"), Journal(tmp_path / "followed")
    for step in range(3):
        written.metrics({"größe": 1.0}, step)
    content, seen, offset = written.path.read_bytes(), [], 0
    for length in range(len(content) + 1):
        followed.path.write_bytes(content[:length])
        records, offset = followed.read_from(offset)
        seen += records
    assert seen == written.read()


def test_a_newer_format_is_refused(tmp_path):
    Journal(tmp_path / "journal").write("start", format=2)
    with pytest.raises(UserError, match="Upgrade nmt"):
        Journal(tmp_path / "journal").read()


def long_training(path):
    journal = Journal(path)
    journal.start("train", "old", {})
    journal.alarm("Of an earlier attempt.")
    journal.start("train", "new", {})
    for step in range(1000):
        journal.metrics({"loss": 1.0}, step)
        journal.progress(f"step {step}")
        if step == 500:
            journal.alarm('Halfway.\n{"kind": "start"')
    return journal


def test_the_last_attempt_is_found_without_parsing_the_curves(tmp_path, monkeypatch):
    journal, parsed = long_training(tmp_path / "journal"), []
    journal.path.write_bytes(journal.path.read_bytes()[:-3])
    latest = {record["kind"]: record for record in journal.read()}
    monkeypatch.setattr(json, "loads", lambda s, loads=json.loads: parsed.append(s) or loads(s))
    attempt = journal.last_attempt()
    assert {record["kind"]: record for record in attempt} == latest
    assert [record["kind"] for record in attempt[:2]] == ["start", "alarm"]
    assert len(parsed) < 10


def test_a_summary_is_the_same_however_the_bytes_arrive_and_notices_a_new_journal(tmp_path):
    content, journal = (
        long_training(tmp_path / "written").path.read_bytes(),
        Journal(tmp_path / "j"),
    )
    history = History(journal)
    for length in (*range(0, 500, 7), 90_000, 300, len(content)):
        journal.path.write_bytes(content[:length])
        history = history.updated()
        assert replace(history, bookmark="") == replace(History(journal).updated(), bookmark="")
    journal.path.unlink()
    long_training(journal.path).notice("Longer than before." * 999)
    assert history.updated().began == journal.read()[0]["time"] != history.began


def test_the_time_of_a_job_includes_its_interrupted_attempts(tmp_path):
    journal = Journal(tmp_path / "journal")
    journal.write("start", time=100)
    journal.write("progress", time=130, text="")
    journal.write("failure", time=900, text="The node was lost.")
    journal.write("start", time=1000)
    journal.write("end", time=1012, seconds=12)
    assert History(journal).updated().seconds == 42
