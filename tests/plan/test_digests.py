import hashlib
import os
from unittest.mock import Mock

import pytest

from nmt.plan import digests
from nmt.plan.digests import Digests

ONE, TWO = (hashlib.sha256(text).hexdigest() for text in (b"one", b"two"))


def digest_of(file, cache):
    with Digests(cache) as digest:
        return digest(file)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "corpus").write_text("one")
    return tmp_path / "corpus"


def test_an_edit_shows_even_with_the_same_size_and_mtime(file, tmp_path):
    stat = file.stat()
    assert digest_of(file, tmp_path / "cache") == ONE
    file.write_text("two")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert digest_of(file, tmp_path / "cache") == TWO


@pytest.mark.parametrize("content", ["", '{"format": 1, "fil', '{"format": 1}'])
def test_a_damaged_cache_is_rebuilt(file, tmp_path, monkeypatch, content):
    (tmp_path / "cache").write_text(content)
    assert digest_of(file, tmp_path / "cache") == ONE
    monkeypatch.delattr(digests, "sha256_of")
    assert digest_of(file, tmp_path / "cache") == ONE


def test_a_cache_that_cannot_be_written_is_no_error(file):
    assert digest_of(file, file / "cache") == ONE


def test_the_cache_is_written_once_however_many_files_are_new(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "write_json", write := Mock())
    with Digests(tmp_path / "cache") as digest:
        for number in range(5):
            (tmp_path / str(number)).write_text("one")
            digest(tmp_path / str(number))
    assert write.call_count == 1
