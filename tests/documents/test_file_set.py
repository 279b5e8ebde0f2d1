"""Files, folders and globs on disk."""

import gzip
from pathlib import Path

import pytest

from nmt.documents.file_set import FileSet
from nmt.errors import UserError
from tests.documents.translators import Fake


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("site/deep").mkdir(parents=True)
    for name in ("a.md", "deep/b.txt", "logo.png", ".hidden.md"):
        Path("site", name).write_text("cat")


def translate(input, output, function=str.upper, **options):
    return FileSet.plan(input, output).translate(Fake(function), **options)


def files_in(folder):
    found = filter(Path.is_file, Path(folder).rglob("*"))
    return {str(path.relative_to(folder)): path.read_text() for path in found}


@pytest.mark.parametrize(
    ("input", "names"),
    [("site", ["a.md", "deep/b.txt"]), ("site/**/*.txt", ["deep/b.txt"]), ("site/a.md", ["a.md"])],
)
def test_each_file_keeps_its_path_below_the_output(input, names):
    translate(input, "out/")
    assert files_in("out") == dict.fromkeys(names, "CAT")


def test_an_output_inside_the_input_is_not_translated_again():
    for _ in range(2):
        assert len(translate("site", "site/de")) == 2
    assert FileSet.plan("site", "site/de").skipped == [Path("site/logo.png")]


def test_a_template_becomes_a_catalogue_and_compression_follows_the_name():
    Path("site/app.pot").write_text('msgid "cat"\nmsgstr ""\n')
    translate("site/*.pot", "out")
    translate("site/app.pot", "out/app.po.gz")
    assert 'msgstr "CAT"' in Path("out/app.po").read_text()
    assert gzip.decompress(Path("out/app.po.gz").read_bytes()) == Path("out/app.po").read_bytes()
    Path("site/app.pot.gz").write_bytes(gzip.compress(b""))
    assert translate("site/*.gz", "out")[0].output == Path("out/app.po.gz")


@pytest.mark.parametrize(
    ("input", "output", "message"),
    [
        ("site/a.md", "site/a.md", "would be overwritten"),
        ("site/a.md", "link.md", "would be overwritten"),
        ("site", "site", "would be overwritten"),
        ("site/a.md", "a.docx", "keeps its format"),
        ("site/a.md", "a.pdf", "keeps its format"),
        ("site/a.md", "out", "Give the output the suffix .md, or end it with /"),
        ("site", "a.md", "is a folder"),
        ("site/logo.png", "out", "not in a document format"),
        ("site/*.png", "out", "has no document"),
        ("missing.md", "out.md", "There is no file missing.md"),
        ("site/a.md", "site/logo.png/a.md", "Cannot write"),
    ],
)
def test_what_cannot_work_is_refused(input, output, message):
    Path("link.md").symlink_to("site/a.md")
    before = files_in(".")
    with pytest.raises(UserError, match=message):
        translate(input, output)
    assert files_in(".") == before


def test_a_glob_works_below_a_folder_with_brackets():
    Path("site").rename("site [2020]")
    translate("site [2020]/*.md", "out")
    assert files_in("out") == {"a.md": "CAT"}


def test_files_that_programs_read_are_left_out_of_a_folder():
    Path("site/robots.txt").write_text("Disallow: /")
    assert FileSet.plan("site", "out").skipped == [Path("site/logo.png"), Path("site/robots.txt")]


@pytest.mark.parametrize(
    ("suffix", "content", "draft"),
    [
        ("po", 'msgid "cat"\nmsgstr ""\n', "#, fuzzy\n"),
        (
            "xlf",
            "<xliff><file><trans-unit><source>cat</source></trans-unit></file></xliff>",
            "needs-review-translation",
        ),
    ],
)
def test_an_output_is_replaced_only_until_a_person_has_finished_it(suffix, content, draft):
    source, output = Path(f"en.{suffix}"), Path(f"de.{suffix}")
    source.write_text(content)
    for _ in range(2):
        translate(source, output)
    output.write_text(reviewed := output.read_text().replace(draft, "").replace("CAT", "Katze"))
    with pytest.raises(UserError, match=f"{output} has 1 finished translation that {source} lacks"):
        translate(source, output)
    assert output.read_text() == reviewed
    source.write_text(reviewed)
    translate(source, output)


def unit(target=""):
    return f"<trans-unit><source>cat</source>{target}</trans-unit>"


@pytest.mark.parametrize(
    ("suffix", "content", "earlier"),
    [
        ("po", 'msgid "dog"\nmsgstr ""\n', 'msgid "cat"\nmsgstr "Katze"\n'),
        ("po", 'msgid "cat"\nmsgstr "Kater"\n', 'msgid "cat"\nmsgstr "Katze"\n'),
        (
            "xlf",
            f"<xliff><file>{unit()}{unit()}</file></xliff>",
            f"<xliff><file>{unit('<target>Katze</target>')}{unit()}</file></xliff>",
        ),
    ],
    ids=["another catalogue", "a corrected translation", "a repeated source"],
)
def test_no_finished_translation_is_overwritten(suffix, content, earlier):
    source, output = Path(f"en.{suffix}"), Path(f"de.{suffix}")
    source.write_text(content)
    output.write_text(earlier)
    with pytest.raises(UserError, match="has 1 finished translation"):
        translate(source, output)
    assert output.read_text() == earlier


def test_a_damaged_file_stops_no_other_and_keeps_its_old_translation():
    Path("site/a.docx").write_text("no archive")
    Path("out").mkdir()
    Path("out/a.docx").write_text("old")
    with pytest.raises(UserError, match=r"1 of 3 files were not translated.\nsite/a.docx"):
        translate("site", "out")
    assert files_in("out") == {"a.docx": "old", "a.md": "CAT", "deep/b.txt": "CAT"}


def test_an_interruption_leaves_no_file():
    def interrupt(text):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        translate("site/a.md", "out/a.md", interrupt)
    assert not files_in("out")


def test_progress_rises_and_a_repeated_text_is_translated_once():
    paragraphs = [f"{number:a<1000}" for number in range(100)]
    Path("long.txt").write_text("\n\n".join(paragraphs * 2))
    shares, model = [], Fake()
    FileSet.plan("long.txt", "out.txt").translate(
        model, None, lambda _, share: shares.append(share)
    )
    assert shares == [0, 0.4, 0.8, 1]
    assert [text for batch in model.batches for text in batch] == paragraphs


def test_an_old_encoding_is_named_by_the_user():
    Path("old.txt").write_bytes("café".encode("cp1252"))
    translate("old.txt", "new.txt", encoding="cp1252")
    assert Path("new.txt").read_text("utf-8") == "CAFÉ"
