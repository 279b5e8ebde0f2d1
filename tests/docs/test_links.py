"""The manual's links and paths lead somewhere, and so do the pointers to it."""

import re

from tests.docs.pages import PAGES, README, each_page, prose
from tests.project import ROOT


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text("utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


@each_page
def test_paths_in_the_repository(page):
    folders = "config|nmt|tests|benchmarks|workflow|envs|slurm"
    own = rf"(?<![\w/.-])(?:{folders})/[\w/.-]*(?:\.py|\.yaml|\.txt|\.smk|/(?=`))"
    for path in re.findall(own, prose(page)):
        assert (ROOT / path).exists(), path


def test_the_readme_leads_to_every_page():
    readme = README.read_text("utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_pointers_from_the_code():
    patterns = "nmt/**/*.py", "benchmarks/**/*.py", "config/*.yaml", "slurm/*.yaml", ".ci/run"
    for file in (file for pattern in patterns for file in ROOT.glob(pattern)):
        for path in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text("utf-8")):
            assert (ROOT / path).exists(), f"{file} points to {path}"


def test_troubleshooting_quotes_real_messages():
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("nmt/**/*.py"))
    source = re.sub(r'"\n\s*f?"', "", source)  # joins a string that is split over lines
    quoted = re.findall(r"^\| `(.*?)`", prose(ROOT / "docs/troubleshooting.md"), re.MULTILINE)
    parts = [part for message in quoted if " " in message for part in message.split(" … ")]
    assert parts and [part for part in parts if part not in source] == []
