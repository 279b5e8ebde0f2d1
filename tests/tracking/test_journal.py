import pytest

from nmt.errors import UserError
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
