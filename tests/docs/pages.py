"""The manual's pages, and the code in them."""

import re

import pytest

from tests.project import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    """The fenced blocks of one language."""
    return [body for _, kind, body in _FENCE.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return _FENCE.sub("", page.read_text("utf-8"))


def spans(page):
    """The inline code."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
