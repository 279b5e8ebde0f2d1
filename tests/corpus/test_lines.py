import gzip
import io
import tarfile
import zipfile

import pytest
from xopen import xopen

from nmt.corpus.lines import MAX_LINE, read_lines
from nmt.corpus.opening import Source
from nmt.errors import UserError


def read(tmp_path, content, name="file"):
    (tmp_path / name).write_bytes(content)
    return list(read_lines(tmp_path / name))


@pytest.mark.parametrize(
    "content",
    [
        b"a b\nc\n",
        b"a b\r\nc\r\n",
        b"a b\nc",
        b"a b\rc\r",
        b"a b\rc",
        b"a b\rc\n",
        b"\xef\xbb\xbfa b\nc\n",
        b" a\t b \n\xef\xbb\xbfc\n",
    ],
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
        ("a\nb\n".encode("utf-16-le"), "line 1: not UTF-8"),
        (b"ok\n" + b"x" * (2 * MAX_LINE), "line 2: longer than 4,194,304"),
    ],
    ids=["utf-16 without a mark", "long"],
)
def test_what_cannot_be_read_right_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-8-sig", "gb18030"])
def test_an_encoding_is_a_setting(tmp_path, encoding):
    lines = [f"größer €{i}" for i in range(30_000)]
    (tmp_path / "file").write_bytes("\r\n".join(lines).encode(encoding))
    assert list(read_lines(tmp_path / "file", encoding)) == lines


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "cp1251", "gb18030"])
@pytest.mark.parametrize("plain_lines", [0, 50_000])
def test_utf8_is_never_garbled_by_another_encoding(tmp_path, encoding, plain_lines):
    (tmp_path / "file").write_bytes(b"plain\n" * plain_lines + "größer\n".encode())
    with pytest.raises(UserError, match=f"file is UTF-8, and reading it as {encoding}"):
        list(read_lines(tmp_path / "file", encoding))


# In cp1252, "ß…" is a valid UTF-8 sequence, and "é" the start of one.
@pytest.mark.parametrize("lines", [["Spaß…", *["plain"] * 50_000, "Bäcker"], ["plain"], ["café"]])
def test_what_only_starts_like_utf8_is_read(tmp_path, lines):
    (tmp_path / "file").write_bytes("\n".join(lines).encode("cp1252"))
    assert list(read_lines(tmp_path / "file", "cp1252")) == lines


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return
    with xopen(path, "wb", threads=0) as file, tarfile.open(fileobj=file, mode="w|") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.xz", "a.tar.zst"])
def test_members_of_archives(tmp_path, name):
    path, long = tmp_path / name, "\n".join(str(i**3) for i in range(9000)).encode()
    pack(path, {"d/x.en": b"one\n", "d/x.de.gz": gzip.compress(b"eins\n"), "long": long})
    assert [*read_lines(path / "d/x.en"), *read_lines(path / "d/x.de.gz")] == ["one", "eins"]
    with pytest.raises(UserError, match=r"has no x\.fr. It holds: d/x\.en, d/x\.de\.gz"):
        list(read_lines(path / "x.fr"))
    with pytest.raises(UserError, match=r"holds 3 files: d/x\.en"):
        Source.at(path).with_member()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match="cut short or damaged"):
        list(read_lines(path / "long"))

    pack(path, {"only.tmx": b"x", "__MACOSX/._only.tmx": b"\0"})
    assert Source.at(path).with_member().implied_format == "tmx"


@pytest.mark.parametrize("name", ["bomb.gz", "bomb.zst", "bomb.zip/x"])
def test_a_file_that_expands_without_end_is_refused(tmp_path, name):
    content = (b"a" * 1023 + b"\n") * 100_000
    if name.endswith("x"):
        pack(tmp_path / "bomb.zip", {"x": content})
    else:
        with xopen(tmp_path / name, "wb", compresslevel=6, threads=0) as file:
            file.write(content)
    with pytest.raises(UserError, match="expands more than 200-fold"):
        list(read_lines(tmp_path / name))
