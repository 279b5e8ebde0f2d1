import gzip

import pytest
from xopen import xopen

from nmt.corpus.lines import MAX_LINE_BYTES, read_lines
from nmt.corpus.readers import AlignedText
from nmt.errors import UserError


def read(tmp_path, content, name="file"):
    (tmp_path / name).write_bytes(content)
    return list(read_lines(tmp_path / name))


@pytest.mark.parametrize(
    "content",
    [b"a b\nc\n", b"a b\r\nc\r\n", b"a b\nc", b"\xef\xbb\xbfa b\nc\n", b" a\t b \n\xef\xbb\xbfc\n"],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == ["a b", "c"]


@pytest.mark.parametrize("inside", ["\r", "\v", "\f", "\x1c", "\x85", "\u2028", "\u2029"])
def test_only_lf_ends_a_line(tmp_path, inside):
    assert read(tmp_path, f"a{inside}b\n\nc\n".encode()) == ["a b", "", "c"]


def test_characters_and_line_numbers_survive_block_boundaries(tmp_path):
    lines = [f"größer {i} 日本語" for i in range(40_000)]
    content = "\n".join(lines).encode()
    assert read(tmp_path, content) == lines
    with pytest.raises(UserError, match="file, line 40001: not UTF-8"):
        read(tmp_path, content + b"\ncaf\xe9\n")


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_archives_whole_truncated_and_damaged(tmp_path, suffix):
    lines, name = [f"line {i * i}" for i in range(3000)], f"corpus.{suffix}"
    with xopen(tmp_path / name, "wb", threads=0) as file:
        file.write("\n".join(lines).encode())
    packed = (tmp_path / name).read_bytes()
    assert read(tmp_path, packed, name) == read(tmp_path, packed, "unnamed") == lines
    for broken in (packed[: len(packed) // 2], packed[:-2], b"not an archive at all"):
        with pytest.raises(UserError, match=f"{name} is cut short or damaged"):
            read(tmp_path, broken, name)


def test_concatenated_gzip_members_are_all_read(tmp_path):
    assert read(tmp_path, gzip.compress(b"a\n") + gzip.compress(b"b\n"), "x.gz") == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\n".encode("utf-16"), "line 1: not UTF-8"),
        ("a\nb\n".encode("utf-16-le"), "line 1: not UTF-8"),
        (b"a\rb\rc\r", "CR alone"),
        (b"a\rb\rc\n", "CR alone"),
        (b"ok\n" + b"x" * (2 * MAX_LINE_BYTES), "line 2: longer than 4 MiB"),
    ],
    ids=["utf-16", "utf-16 without a mark", "cr", "cr and a last lf", "long"],
)
def test_what_cannot_be_read_right_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_unequal_sides_give_both_names_and_counts(tmp_path):
    (tmp_path / "x.en").write_text("a\n" * 1200)
    (tmp_path / "x.de").write_text("a\n" * 3)
    with pytest.raises(UserError, match=r"x\.en has 1200 and .*x\.de has 3\."):
        list(AlignedText([tmp_path / "x.en", tmp_path / "x.de"]))
