"""The example of docs/how-to/own-rules.md, as a user's project."""

from tests.docs.pages import blocks
from tests.project import ROOT

PAGE = ROOT / "docs/how-to/own-rules.md"


def write_example(project):
    project.data.rename(project.folder / "example")
    (project.folder / "my.smk").write_text(blocks(PAGE, "python")[0])
    project.config.write_text(blocks(PAGE, "yaml")[0])
    return project


def assert_example_is_made(project, max_words=20):
    def lines(name):
        return (project.folder / name).read_text().splitlines()

    pairs = [
        *map("\t".join, zip(lines("example/train.en"), lines("example/train.de"), strict=True))
    ]
    short = [pair for pair in pairs if len(pair.split()) <= max_words]
    assert lines("made/short.tsv") == short and 0 < len(short) < len(pairs)
    translation = project.store.translation("baseline", "test").read_text()
    assert lines("made/words.txt") == [str(len(translation.split()))]
